/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_SPELLING_H
#define TOOLS_UTIL_SPELLING_H

#include <stddef.h>

/* What a misspelt word may have meant. Set the word, offer each name, and then read the best. */
struct spelling {
	const char *word; /* its dashes in front, and anything from an = on, do not count */
	const char *best; /* NULL while no name is close */
	size_t distance;
};

void spelling_offer(struct spelling *spelling, const char *name);

#endif

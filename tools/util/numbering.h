/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_NUMBERING_H
#define TOOLS_UTIL_NUMBERING_H

#include <stdbool.h>

#include "util/words.h"

/* Gives each text the next number, from 0. One that is all zeros is empty. */
struct numbering {
	struct words texts; /* by number; each stays where it is */
	struct number *index;
};

size_t number_of(struct numbering *numbering, const char *text);

/* Does not add the text. */
bool number_find(const struct numbering *numbering, const char *text, size_t *number);

void numbering_free(struct numbering *numbering);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_WORDS_H
#define TOOLS_UTIL_WORDS_H

#include <stdbool.h>
#include <stddef.h>

/* A command line that is being built. It owns its words. */
struct words {
	char **list; /* ended by NULL */
	size_t count;
};

void words_add(struct words *words, const char *word);

/* Adds the words from first on, up to the given one or else to their end. */
void words_add_until(struct words *words, char **first, char **end);

void words_insert(struct words *words, size_t index, const char *word);
bool words_have(const struct words *words, const char *word);
void words_free(struct words *words);

#endif

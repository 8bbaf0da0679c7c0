/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TRIGGER_PATTERNS_H
#define TOOLS_TRIGGER_PATTERNS_H

#include "symbol/symbols.h"
#include "util/words.h"

/* An entry point of a function that a pattern matched. */
struct pattern_match {
	struct match match;
	char *name; /* without parameters and template arguments, so overloads share it */
};

/* Whether it has a * or a ?, and not as part of a C++ signature. */
bool pattern_is_one(const char *name);

/* Adds a file's matches to an array of containers.h, which it keeps in the order of their names. */
void pattern_find(struct pattern_match **matches, struct elf_file *file, const char *pattern);
void pattern_free(struct pattern_match *matches);

/* The first few names, and how many more there are. The caller frees it. */
char *pattern_list_names(const struct words *names);

#endif

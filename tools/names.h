/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_NAMES_H
#define TOOLS_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* The length of a symbol without its version and the suffix of a compiler's clone. */
size_t name_stem_length(const char *symbol);

/* That stem as the programmer wrote it, such as "ns::solve(int)". The caller frees it. */
char *name_readable(const char *symbol);

/* Whether they are the same but for a return type, parameters or template arguments left out. */
bool name_abbreviates(const char *wanted, const char *readable);

/* How unlike they are: small for a likely slip, and SIZE_MAX if they have nothing in common. */
size_t name_distance(const char *wanted, const char *readable);

#endif

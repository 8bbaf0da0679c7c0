/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_ESCAPE_H
#define TOOLS_UTIL_ESCAPE_H

#include <stdio.h>

/* Has \xNN for each byte that is no printable UTF-8, for a backslash, and for those in also. */
char *escaped(const char *text, const char *also);
void print_escaped(FILE *file, const char *text, const char *also);

#endif

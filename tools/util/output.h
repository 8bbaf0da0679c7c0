/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_OUTPUT_H
#define TOOLS_UTIL_OUTPUT_H

#include <stdio.h>

/* Each takes the value of -o, or NULL for stdout, and exits on failure. */

/* Call before the work, so that a bad path does not waste it. The input must not be the output. */
void output_check(const char *path, const char *input);

/* What is printed between these two replaces the file, whole or not at all. */
void output_begin(const char *path);
void output_finish(const char *path);

/* It has no name, and is in TMPDIR. Exits on failure. */
FILE *temporary_file(void);

#endif

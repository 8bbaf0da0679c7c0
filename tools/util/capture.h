/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_CAPTURE_H
#define TOOLS_UTIL_CAPTURE_H

#include <stdbool.h>
#include <stddef.h>

/* All return text that ends with a NUL, which the caller frees. They exit in a shortage. */

/* Returns NULL if the file cannot be opened. size may be NULL. */
char *capture_file(const char *path, size_t *size);

/* Sets *error to an errno if the program did not start, to -1 if it failed, and otherwise to 0. */
char *capture_output(char *const *argv, bool with_stderr, int *error);

/* The same, but it returns NULL in a shortage of descriptors or processes. */
char *capture_try_output(char *const *argv, bool with_stderr, int *error);

#endif

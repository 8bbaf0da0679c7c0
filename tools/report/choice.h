/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_CHOICE_H
#define TOOLS_REPORT_CHOICE_H

#include <stddef.h>

/*
 * A choice is the text of --region: a name at any level, or a whole path such as "get > db" or "> db".
 * Returns the outermost level of the path at which the chosen region stands, or count if there is none.
 */
size_t choice_level(const char *choice, const char *const *names, size_t count);

/* The choice of that whole path. The caller frees it. */
char *choice_of_path(const char *const *names, size_t count);

#endif

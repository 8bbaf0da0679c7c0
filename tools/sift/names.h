/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_NAMES_H
#define TOOLS_SIFT_NAMES_H

#include <stdbool.h>

/* Moves a profile that has the name to NAME.old. False with errno. */
bool keep_older_profile(const char *path);

/* A name that no file has, with the time after a dot. The caller frees it. */
char *name_with_time(const char *path);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_INSTALLED_H
#define TOOLS_UTIL_INSTALLED_H

/* Both exit if the file is not there. The caller frees the path. */
char *installed_resolve(const char *path);
char *installed_library(const char *name);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_SHORTAGE_H
#define TOOLS_UTIL_SHORTAGE_H

/* What to do about an errno that says that descriptors or memory ran out. NULL for any other. */
const char *shortage_advice(int error);

/* Exits, saying "cannot VERB 'NAME'", if the error is one of those. Otherwise keeps errno. */
void shortage_check(int error, const char *verb, const char *name);

/* Exits likewise unless that many descriptors are free: for code that would not say so itself. */
void shortage_require_descriptors(int count, const char *verb, const char *name);

/* dlopen(), which returns NULL and sets *why only if the library is absent or unusable. */
void *shortage_dlopen(const char *library, const char **why);

#endif

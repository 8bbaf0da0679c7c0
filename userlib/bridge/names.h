/* SPDX-License-Identifier: MIT */
#ifndef BRIDGE_NAMES_H
#define BRIDGE_NAMES_H

#include <stdbool.h>

#include "text.h"

/* Each text here has room for RANGE_TEXT bytes. */

static inline bool name_fits(const char *name)
{
	return strnlen(name, RANGE_TEXT) < RANGE_TEXT;
}

/* Writes the name, or the abbreviation of one that does not fit. Returns the text. */
char *name_fit(char *text, const char *name);

/* Writes as much of a summary as fits, from both its ends, and then a hash of the whole name. */
char *name_abbreviate(char *text, const char *summary, const char *whole);

/* The most that name_abbreviate() keeps whole. */
#define NAME_SUMMARY (PERFGATE_MAX_NAME - sizeof(" #0123456789abcdef") + 1)

/* What name_fit() writes, for the life of the process. NULL for no name, and with no memory. */
const char *name_lasting(const char *name);

#endif

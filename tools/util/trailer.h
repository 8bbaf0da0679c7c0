/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_TRAILER_H
#define TOOLS_UTIL_TRAILER_H

#include <stdbool.h>

#include <jansson.h>

/* What perfgate puts after perf's own data, in this order. */
enum trailer {
	TRAILER_JOURNAL,
	TRAILER_MAPS,
	TRAILER_DURATIONS,
	TRAILER_RUN,
	NR_TRAILERS,
};

/* Takes the value over. Returns false, with errno, and the file as it was. */
bool trailer_add(const char *path, enum trailer kind, json_t *value);

bool trailer_exists(const char *path, enum trailer kind);

/* Returns NULL if the file has none. Exits if it is damaged, or its "format" is above the newest. */
json_t *trailer_load(const char *path, enum trailer kind, int newest);

/* The same, and returns the file, at what follows the JSON. */
FILE *trailer_open(const char *path, enum trailer kind, int newest, json_t **value);

_Noreturn void trailer_die_of_damage(const char *path, enum trailer kind);

#endif

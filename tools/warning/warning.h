/* SPDX-License-Identifier: MIT */
/* The ways in which a result could mislead. A list is an array of util/containers.h. */
#ifndef TOOLS_WARNING_WARNING_H
#define TOOLS_WARNING_WARNING_H

#include <stdbool.h>
#include <stdint.h>

#include <jansson.h>

struct details {
	const char *text[3];
};

struct warning {
	char *id, *message;
	uint64_t count; /* of what it is about; 1 where that is not counted, or was not stored */
	bool spoils; /* the figures of regions may be wrong; true of an unknown id */
};

/* Adds one from table.c. Its details, which are texts that are safe for a terminal, follow the count. */
#define warning_raise(list, id, count, ...) \
	warning_raise_with(list, id, count, &(struct details){ { __VA_ARGS__ } })

void warning_raise_with(struct warning **list, const char *id, uint64_t count,
			const struct details *details);

/* Adds one that has been worded already, perhaps by another release. */
void warning_add(struct warning **list, const char *id, const char *message);

/* Adds those of a report's "warnings" whose ids are not yet in the list. */
void warnings_load(struct warning **list, const json_t *stored);

bool warnings_have(const struct warning *list, const char *id);
json_t *warnings_json(const struct warning *list);

/* On stderr. */
void warnings_print(const struct warning *list);
void warnings_free(struct warning *list);

#endif

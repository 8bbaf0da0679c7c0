/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_WARNING_TABLE_H
#define TOOLS_WARNING_TABLE_H

enum effect {
	HARMLESS, /* the figures of regions are as they would be without it */
	SPOILS,
};

struct warning_kind {
	const char *id; /* never changes: scripts match on it */
	enum effect effect;
	const char *message; /* {n} is the count, {s} its plural, and {1} to {3} are details */
};

/* NULL for an unknown id. */
const struct warning_kind *warning_kind(const char *id);

#endif

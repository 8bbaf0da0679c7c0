/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_COLUMNS_H
#define TOOLS_RUN_COLUMNS_H

#include "rows/rows.h"

#define NO_KIND_OF_CORE UINT32_MAX

/* Which column of the rows each of a backend's counters goes to. */
struct columns {
	size_t count;
	struct source_of_column {
		const char *name;
		uint32_t kind_of_core;
		size_t column;
	} counters[PERFGATE_MAX_COUNTERS];
};

/*
 * Adds the next counter, and returns its column. It shares that with those of its name on other kinds
 * of core, for which any number can stand. Then the name must last as long as the columns.
 */
size_t columns_add(struct columns *columns, struct rows *rows, const char *name,
		   uint32_t kind_of_core);

/* Turns the readings of counters into those of columns. */
void columns_merge(const struct columns *columns,
		   struct perfgate_reading readings[PERFGATE_MAX_COUNTERS]);

#endif

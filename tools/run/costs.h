/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_COSTS_H
#define TOOLS_RUN_COSTS_H

#include "rows/rows.h"

/* What perf stat -vv prints of a counter: the name, the CPU, the count, and the times enabled and running. */
#define COUNT_LINE "^(.+): -?[0-9]+: ([0-9]+) ([0-9]+) ([0-9]+)$"

/* From the rows of an empty region and of the one around it. Returns false if those are missing. */
bool costs_learn(const struct rows *rows, const char *name, const char *around_name,
		 struct cost *costs);

/* Adds a counter's name, with a number if it is there already. */
void costs_add_name(struct words *names, const char *name);

#endif

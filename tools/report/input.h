/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_INPUT_H
#define TOOLS_REPORT_INPUT_H

#include <stdbool.h>

#include <jansson.h>

/*
 * Returns the report that a file holds, checked; or NULL if it is a perf.data. Exits if it is neither.
 * force is for a perf.data that belongs to someone else.
 */
json_t *input_read(const char *path, bool force);

/* The part of a report that says what was run: itself, or a profile's "run". It can be NULL. */
json_t *report_run(json_t *report);

#endif

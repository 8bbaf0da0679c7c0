/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_ROWS_PRINT_H
#define TOOLS_ROWS_PRINT_H

#include <stdio.h>

#include "rows/rows.h"
#include "util/json.h"

struct row_style {
	bool per_call; /* totals and selves are divided by the calls */
	bool waits; /* the table divides the time into running, blocked and preempted */
	const char *separator; /* of fields */
	const char *interval; /* the time at its end, as text; NULL for a whole run */
};

/* Each is for the rows that are shown. */
void rows_print_table(FILE *out, const struct rows *rows, const struct row_style *style);
void rows_print_fields(FILE *out, const struct rows *rows, const struct row_style *style);
void rows_print_json_lines(FILE *out, const struct rows *rows, const struct row_style *style);

/* Prints a run's report, which it takes over, with the rows as its last members. */
void rows_print_in_json(FILE *out, const struct rows *rows, json_t *report);

/* Adds all but the path. */
void row_add_json(json_t *object, const struct rows *rows, const struct row *row);
json_t *call_json(const struct perfgate_call *call);

/* What a row's amounts are divided by. 0 if that cannot be done. */
static inline double row_divisor(const struct row *row, bool per_call)
{
	return per_call ? row->figures[CALLS].total : 1;
}

#endif

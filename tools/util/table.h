/* SPDX-License-Identifier: MIT */
/* Aligned columns for a terminal, from libsmartcols. No cell is cut, and no line ends in a space. */
#ifndef TOOLS_UTIL_TABLE_H
#define TOOLS_UTIL_TABLE_H

#include <stdio.h>

#include "util/util.h"

enum alignment {
	ALIGN_LEFT,
	ALIGN_RIGHT,
};

struct table;

/* The gap goes between every two columns. */
struct table *table_new(const char *gap);

/* Columns come before cells. If no column has a heading, the table has no line of headings. */
void table_column(struct table *table, const char *heading, enum alignment alignment,
		  unsigned int min_width);

/*
 * Fills the next cell, and after a line's last one begins a new line. Text is printed as it is, so
 * pass a user's through escaped().
 */
void table_cell(struct table *table, const char *format, ...) PRINTF(2, 3);

/* Leaves the rest of the present line empty. */
void table_end_line(struct table *table);

/* A line of its own before the next line of cells, which has no effect on the columns' widths. */
void table_caption(struct table *table, const char *format, ...) PRINTF(2, 3);

void table_print_and_free(struct table *table, FILE *out);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TOP_TREE_H
#define TOOLS_TOP_TREE_H

#include <stdio.h>

#include "rows/rows.h"

enum top_column {
	TOP_REGION,
	TOP_CALLS,
	TOP_P50,
	TOP_P99,
	TOP_CPU,
	TOP_WAITING,
	TOP_SUSPENDED,
	NR_TOP_COLUMNS,
};

struct top_column_name {
	const char *option, *heading;
};

extern const struct top_column_name top_columns[NR_TOP_COLUMNS];

/* The figures of one interval, as the user has arranged them. */
struct tree {
	struct rows *rows;
	double interval_ns; /* 0 until one has passed */
	enum top_column order;
	bool is_reversed;
	struct folded_row *folded;

	/* From tree_arrange(). */
	const struct row **lines;
	enum top_column nr_columns;
};

void tree_arrange(struct tree *tree);
bool tree_is_folded(const struct tree *tree, const struct row *row);
void tree_fold(struct tree *tree, const struct row *row, bool folds);

/* Any column but the first. The text ends with its mark or a space, and the caller frees it. */
char *tree_cell(const struct tree *tree, const struct row *row, enum top_column column);

void tree_print(const struct tree *tree, FILE *out);
void tree_free(struct tree *tree);

/* With the gate open from the start, (unnamed) also has the waits outside all regions. */
static inline bool row_is_region(const struct row *row)
{
	return !row->hidden && (row->path || row->now.sums.calls);
}

#endif

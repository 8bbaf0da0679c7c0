// SPDX-License-Identifier: MIT
/* What top shows: an interval's rows as rates, sorted and folded. Idle rows stay, so that the tree is steady. */
#include <math.h>

#include "rows/figures.h"
#include "top/tree.h"
#include "util/containers.h"
#include "util/escape.h"
#include "util/table.h"

const struct top_column_name top_columns[] = {
	[TOP_REGION] = { "name", "region" },
	[TOP_CALLS] = { "calls", "calls/s" },
	[TOP_P50] = { "p50", "p50" },
	[TOP_P99] = { "p99", "p99" },
	[TOP_CPU] = { "cpu", "CPU" },
	[TOP_WAITING] = { "waiting", "waiting" },
	[TOP_SUSPENDED] = { "suspended", "suspended" },
};

struct folded_row {
	const struct row *key;
	bool value;
};

/* A count or nanoseconds, in the interval. NAN if there is none. */
static double amount(const struct row *row, enum top_column column)
{
	switch (column) {
	case TOP_CALLS:
		return row->figures[CALLS].total;
	case TOP_P50:
		return row->percentiles[P50];
	case TOP_P99:
		return row->percentiles[P99];
	case TOP_CPU:
		return row_running_time(row).total;
	case TOP_WAITING:
		return row->figures[BLOCKED].total + row->figures[PREEMPTED].total;
	case TOP_SUSPENDED:
		return row->has_spans ? row->figures[SUSPENDED].total : NAN;
	default:
		return NAN;
	}
}

static int compare_rows(const void *a, const void *b, void *data)
{
	const struct row *left = *(struct row *const *)a, *right = *(struct row *const *)b;
	const struct tree *tree = data;
	double more = fmax(amount(right, tree->order), -1) - fmax(amount(left, tree->order), -1);
	int order = more ? (more > 0) - (more < 0) : strverscmp(left->name, right->name);

	return tree->is_reversed ? -order : order;
}

static void add_lines(struct tree *tree, struct row **siblings)
{
	if (siblings)
		qsort_r((void *)siblings, arrlenu(siblings), sizeof(struct row *), compare_rows,
			tree);
	for_each(row, siblings) {
		if (!row_is_region(*row))
			continue;
		arrput(tree->lines, *row);
		if (!tree_is_folded(tree, *row))
			add_lines(tree, (*row)->inner);
	}
}

void tree_arrange(struct tree *tree)
{
	arrfree(tree->lines);
	tree->nr_columns = tree->rows->has_spans ? NR_TOP_COLUMNS : TOP_SUSPENDED;
	if (tree->interval_ns)
		add_lines(tree, tree->rows->outermost);
}

bool tree_is_folded(const struct tree *tree, const struct row *row)
{
	const struct folded_row *entry = hmfind(tree->folded, row);

	return entry && entry->value;
}

void tree_fold(struct tree *tree, const struct row *row, bool folds)
{
	if (row->inner)
		hmput(tree->folded, row, folds);
}

static bool has_much_overhead(const struct row *row, enum top_column column)
{
	struct figure running = row_running_time(row);

	if (column == TOP_P50 || column == TOP_P99)
		return percentile_has_much_overhead(row, column == TOP_P50 ? P50 : P99);
	if (column == TOP_WAITING)
		return is_much_overhead(row->figures[BLOCKED].overhead, amount(row, column));
	return column == TOP_CPU && is_much_overhead(running.overhead, running.total);
}

char *tree_cell(const struct tree *tree, const struct row *row, enum top_column column)
{
	double value = amount(row, column), rate = 1e9 * value / tree->interval_ns;
	double percent = 100 * value / tree->interval_ns;
	char mark = has_much_overhead(row, column) ? '!' : ' ', *time, *text;

	if (isnan(value))
		return formatted("- ");
	if (column == TOP_CALLS && rate >= 1e7)
		return formatted("%.1fM ", rate / 1e6);
	if (column == TOP_CALLS)
		return formatted("%.*f ", rate && rate < 99.95 ? 1 + (rate < 0.1) : 0, rate);
	if (column != TOP_P50 && column != TOP_P99)
		return formatted("%.*f%%%c", percent < 999.95, percent, mark);
	time = time_text(value);
	text = formatted("%s%c", time, mark);
	free(time);
	return text;
}

void tree_print(const struct tree *tree, FILE *out)
{
	struct table *table = table_new(" ");

	table_column(table, " region ", ALIGN_LEFT, 0);
	for (enum top_column column = TOP_CALLS; column < tree->nr_columns; column++) {
		char *heading = formatted("%s ", top_columns[column].heading);

		table_column(table, heading, ALIGN_RIGHT, 0);
		free(heading);
	}
	for_each(line, tree->lines) {
		char *text = escaped((*line)->name, "");

		table_cell(table, " %*s%s ", 2 * (int)(*line)->level, "", text);
		free(text);
		for (enum top_column column = TOP_CALLS; column < tree->nr_columns; column++) {
			text = tree_cell(tree, *line, column);
			table_cell(table, "%s", text);
			free(text);
		}
	}
	table_print_and_free(table, out);
}

void tree_free(struct tree *tree)
{
	arrfree(tree->lines);
	hmfree(tree->folded);
}

// SPDX-License-Identifier: MIT
/* A comparison for a terminal: a table for each metric, the causes, the remarks and the verdict. */
#include "diff/phrases.h"
#include "diff/print.h"
#include "util/escape.h"
#include "util/table.h"

#define NUMBER_WIDTH 8

static void print_table(const struct comparison *comparison, const struct metric *metric)
{
	struct words cells = phrase_cells(comparison, metric, NULL);
	char *name = escaped(metric->name, "");
	char *heading = formatted("%s%s", name, phrase_basis(comparison, metric));
	struct table *table = table_new("  ");

	table_column(table, heading, ALIGN_LEFT, 0);
	for (size_t i = 0; i < NR_COLUMNS; i++) {
		if (column_is_shown(comparison, i))
			table_column(table, cells.list[i],
				     i == COLUMN_REMARK ? ALIGN_LEFT : ALIGN_RIGHT, NUMBER_WIDTH);
	}
	for_each(region, comparison->outcome.regions) {
		free(name);
		words_free(&cells);
		name = escaped(region_name(region), "");
		cells = phrase_cells(comparison, metric, region);
		table_cell(table, "%*s%s", 2 * (int)(region->path->count - 1), "", name);
		for (size_t i = 0; i < NR_COLUMNS; i++) {
			if (column_is_shown(comparison, i))
				table_cell(table, "%s", cells.list[i]);
		}
	}
	putchar('\n');
	table_print_and_free(table, stdout);
	words_free(&cells);
	free(heading);
	free(name);
}

static void print_after(const char *words, const char *text)
{
	fputs(words, stdout);
	print_escaped(stdout, text, "");
}

static void print_cause(const struct cause *cause)
{
	char *difference = phrase_difference(cause), *line = phrase_line(cause);

	printf("%12s", difference);
	print_after("  ", cause->name ? cause->metric : cause->kind);
	if (cause->name) {
		print_after(" in ", cause->name);
		print_after(" (", cause->file);
		putchar(')');
	}
	if (line)
		print_after(", most at ", line);
	puts(phrase_caveat(cause));
	free(difference);
	free(line);
}

static void print_causes(const struct region *region)
{
	char *path = path_text(region->path);

	printf("\nWhat changed in %s:\n", path);
	for_each(cause, region->causes)
		print_cause(cause);
	free(path);
}

static void print_remarks(const struct outcome *outcome, bool obstacles)
{
	size_t count = 0;

	for_each(remark, outcome->remarks) {
		char *message;

		if (!remark->obstacle == obstacles)
			continue;
		fputs(count++ ? "" : "\n", stdout);
		print_after(obstacles ? "obstacle (" : "note (", remark->id);
		message = printable(remark->message);
		printf("): %s\n", message);
		free(message);
	}
}

void print_diff_as_text(const struct comparison *comparison)
{
	const struct outcome *outcome = &comparison->outcome;
	char *verdict = phrase_verdict(comparison, "'");

	for (int age = 0; age < NR_AGES; age++) {
		size_t runs = arrlenu(comparison->sides[age].runs);

		fputs(age_name(age), stdout);
		print_after(": ", comparison->sides[age].path);
		printf(runs > 1 ? ", %s%zu runs\n" : "\n", age == OLD ? "the median of " : "",
		       runs);
	}
	for_each(metric, outcome->metrics) {
		if (metric_has_table(comparison, metric))
			print_table(comparison, metric);
	}
	for_each(region, outcome->regions) {
		if (region->causes)
			print_causes(region);
	}
	print_remarks(outcome, false);
	print_remarks(outcome, true);
	if (verdict)
		printf("\n%s\n", verdict);
	free(verdict);
}

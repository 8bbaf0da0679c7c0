// SPDX-License-Identifier: MIT
/* A comparison as a comment on a pull request: the verdict first, and short enough to be taken. */
#include <string.h>

#include "diff/phrases.h"
#include "diff/print.h"
#include "util/escape.h"

#define MOST_LINES 40
#define MOST_CAUSES 20
#define MOST_BYTES 50000 /* GitHub takes 65,536 characters */

static size_t printed;

/* In a code span nothing is a link, a mention or HTML. Only these two could end the span or its cell. */
static void print_code(const char *before, const char *text)
{
	char *safe = escaped(text, "`|");

	printed += printf("%s`%s`", before, *safe ? safe : " ");
	free(safe);
}

static void print_path(const char *before, const struct region *region)
{
	for (size_t i = 0; i < region->path->count; i++)
		print_code(i ? " > " : before, region->path->list[i]);
}

static void print_cells(const struct comparison *comparison, const struct metric *metric,
			const struct region *region)
{
	struct words cells = phrase_cells(comparison, metric, region);

	for (size_t i = 0; i < cells.count; i++) {
		if (column_is_shown(comparison, i))
			printed +=
				printf(equal(cells.list[i], "REGRESSION") ? " | **%s**" : " | %s",
				       cells.list[i]);
	}
	puts(" |");
	words_free(&cells);
}

static void print_table(const struct comparison *comparison, const struct metric *metric)
{
	const struct region **lines = table_lines(comparison, metric, MOST_LINES);
	size_t count = arrlenu(comparison->outcome.regions), shown = 0;

	print_code("\n| ", metric->name);
	fputs(phrase_basis(comparison, metric), stdout);
	print_cells(comparison, metric, NULL);
	printf("|---|--:|--:|--:|%s---|\n",
	       column_is_shown(comparison, COLUMN_INTERVAL) ? "--:|" : "");
	for (; shown < arrlenu(lines) && printed <= MOST_BYTES; shown++) {
		print_path("| ", lines[shown]);
		print_cells(comparison, metric, lines[shown]);
	}
	if (shown < count)
		printf("\nThe text and the JSON have %zu more.\n", count - shown);
	arrfree(lines);
}

/* Returns how many there are. */
static size_t print_tables(const struct comparison *comparison, bool judged, const char *opening)
{
	size_t count = 0;

	for_each(metric, comparison->outcome.metrics) {
		if ((metric->role != SHOWN) != judged || !metric_has_table(comparison, metric))
			continue;
		fputs(count++ ? "" : opening, stdout);
		print_table(comparison, metric);
	}
	return count;
}

static void print_causes(const struct region *region)
{
	print_path("\nWhat changed in ", region);
	puts(":\n");
	for_each(cause, region->causes) {
		char *difference = phrase_difference(cause), *line = phrase_line(cause);

		printf("- %s ", difference);
		if (cause->name) {
			print_code("", cause->metric);
			print_code(" in ", cause->name);
		} else {
			fputs(cause->kind, stdout);
		}
		if (line)
			print_code(", most at ", line);
		puts(phrase_caveat(cause));
		free(difference);
		free(line);
	}
}

static void print_remarks(const struct outcome *outcome, bool obstacles)
{
	size_t count = 0;

	for_each(remark, outcome->remarks) {
		if (!remark->obstacle == obstacles)
			continue;
		if (!count++)
			printf("\n%s\n\n", obstacles ? "**Obstacles**" : "Notes:");
		print_code("- ", remark->id);
		print_code(": ", remark->message);
		putchar('\n');
	}
}

/* The first sentence is the heading. */
static void print_verdict(const struct comparison *comparison)
{
	char *verdict = phrase_verdict(comparison, "`") ?: formatted("Changes by region");
	const char *rest = strstr(verdict, ". ");

	if (rest)
		printf("### %.*s\n\n%s\n\n", (int)(rest + 1 - verdict), verdict, rest + 2);
	else
		printf("### %s\n\n", verdict);
	free(verdict);
}

void print_diff_as_markdown(const struct comparison *comparison)
{
	size_t explained = 0;

	print_verdict(comparison);
	for (int age = 0; age < NR_AGES; age++) {
		size_t runs = arrlenu(comparison->sides[age].runs);

		print_code(age == OLD ? "From " : " to ", comparison->sides[age].path);
		printf(" (%zu run%s)%s", runs, plural(runs), age == OLD ? "" : ".\n");
	}
	print_remarks(&comparison->outcome, true);
	print_tables(comparison, true, "");
	for_each(region, comparison->outcome.regions) {
		if (region->causes && printed < MOST_BYTES && explained++ < MOST_CAUSES)
			print_causes(region);
	}
	print_remarks(&comparison->outcome, false);
	if (print_tables(comparison, false, "\n<details><summary>Other metrics</summary>\n"))
		puts("\n</details>");
}

// SPDX-License-Identifier: MIT
/* A comparison as a comment on a pull request: the verdict first, and short enough to be taken. */
#include <stdlib.h>
#include <string.h>

#include "diff/phrases.h"
#include "diff/print.h"
#include "util/escape.h"
#include "util/util.h"

#define MOST_LINES 40
#define MOST_CAUSES 20
#define MOST_BYTES 50000 /* GitHub takes 65,536 characters */

static size_t printed;

/* In a code span nothing is a link, a mention or HTML. Only these two could end the span or its cell. */
static void print_code(const char *text)
{
	char *safe = escaped(text, "`|");

	printed += printf("`%s`", *safe ? safe : " ");
	free(safe);
}

static void print_path(const json_t *region)
{
	json_t *name;
	size_t i;

	json_array_foreach(json_object_get(region, "path"), i, name) {
		printed += printf("%s", i ? " > " : "");
		print_code(json_string_value(name));
	}
}

static void print_cells(const json_t *result, const json_t *metric, const json_t *region)
{
	struct words cells = phrase_cells(result, metric, region);

	for (size_t i = 0; i < cells.count; i++) {
		if (i != COLUMN_CHANCE || !equal(text_member(result, "noise"), "unknown"))
			printed +=
				printf(equal(cells.list[i], "REGRESSION") ? " | **%s**" : " | %s",
				       cells.list[i]);
	}
	puts(" |");
	words_free(&cells);
}

/* If there are too many lines, regressions come first, and then other news. */
static int urgency(const json_t *metric, const json_t *region)
{
	return line_has_news(metric, region) + json_is_true(json_object_get(region, "regressed"));
}

static void print_table(const json_t *result, const json_t *metric)
{
	json_t *regions = json_object_get(result, "regions"), *region;
	size_t count = json_array_size(regions), shown = 0, i;

	fputs("\n| ", stdout);
	print_code(text_member(metric, "name"));
	fputs(phrase_basis(metric), stdout);
	print_cells(result, metric, NULL);
	printf("|---|--:|--:|--:|%s---|\n",
	       equal(text_member(result, "noise"), "unknown") ? "" : "--:|");
	for (int wanted = count > MOST_LINES ? 2 : 0; wanted >= 0; wanted--) {
		json_array_foreach(regions, i, region) {
			if (shown == MOST_LINES || printed > MOST_BYTES ||
			    (count > MOST_LINES && urgency(metric, region) != wanted))
				continue;
			fputs("| ", stdout);
			print_path(region);
			print_cells(result, metric, region);
			shown++;
		}
	}
	if (shown < count)
		printf("\nThe text and the JSON have %zu more.\n", count - shown);
}

/* Returns how many there are. */
static size_t print_tables(const json_t *result, bool judged, const char *opening)
{
	size_t count = 0, i;
	json_t *metric;

	json_array_foreach(json_object_get(result, "metrics"), i, metric) {
		if (json_is_true(json_object_get(metric, "judged")) != judged ||
		    !metric_has_table(result, metric))
			continue;
		fputs(count++ ? "" : opening, stdout);
		print_table(result, metric);
	}
	return count;
}

static void print_causes(const json_t *region)
{
	json_t *cause;
	size_t i;

	fputs("\nWhat changed in ", stdout);
	print_path(region);
	puts(":\n");
	json_array_foreach(json_object_get(region, "causes"), i, cause) {
		char *difference = phrase_difference(cause);

		printf("- %s ", difference);
		if (text_member(cause, "name")) {
			print_code(text_member(cause, "metric"));
			fputs(" in ", stdout);
			print_code(text_member(cause, "name"));
		} else {
			fputs(text_member(cause, "kind"), stdout);
		}
		puts(json_is_true(json_object_get(cause, "certain")) ? "" :
								       ", " WITHIN_SAMPLES_NOISE);
		free(difference);
	}
}

static void print_remarks(const json_t *list, const char *heading)
{
	json_t *remark;
	size_t i;

	if (json_array_size(list))
		printf("\n%s\n\n", heading);
	json_array_foreach(list, i, remark) {
		fputs("- ", stdout);
		print_code(text_member(remark, "id"));
		fputs(": ", stdout);
		print_code(text_member(remark, "message"));
		putchar('\n');
	}
}

void print_diff_as_markdown(json_t *result)
{
	char *verdict = phrase_verdict(result);
	size_t explained = 0, i;
	json_t *region;

	printf("### %s\n\n", verdict ?: "Changes by region");
	for (int age = 0; age < NR_AGES; age++) {
		const json_t *side = json_object_get(result, age_name(age));
		unsigned int runs = (unsigned int)number_member(side, "runs");

		fputs(age == OLD ? "From " : " to ", stdout);
		print_code(text_member(side, "path"));
		printf(" (%u run%s)%s", runs, plural(runs), age == OLD ? "" : ".\n");
	}
	print_remarks(json_object_get(result, "obstacles"), "**Obstacles**");
	print_tables(result, true, "");
	json_array_foreach(json_object_get(result, "regions"), i, region) {
		if (json_array_size(json_object_get(region, "causes")) && printed < MOST_BYTES &&
		    explained++ < MOST_CAUSES)
			print_causes(region);
	}
	print_remarks(json_object_get(result, "notes"), "Notes:");
	if (print_tables(result, false, "\n<details><summary>Other metrics</summary>\n"))
		puts("\n</details>");
	free(verdict);
}

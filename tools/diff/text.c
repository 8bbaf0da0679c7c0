// SPDX-License-Identifier: MIT
/* A comparison for a terminal: a table for each metric, the causes, the remarks and the verdict. */
#include <stdlib.h>

#include "diff/phrases.h"
#include "diff/print.h"
#include "util/escape.h"
#include "util/util.h"

/* Without a region, the heading. The caller frees it. */
static char *label_of(const json_t *metric, const json_t *region)
{
	size_t level = region_depth(region) - 1;
	const json_t *last = json_array_get(json_object_get(region, "path"), level);
	char *name = escaped(region ? json_string_value(last) : text_member(metric, "name"), "");
	char *label = region ? formatted("%*s%s", 2 * (int)level, "", name) :
			       formatted("%s%s", name, phrase_basis(metric));

	free(name);
	return label;
}

static void print_line(const json_t *result, const json_t *metric, const json_t *region, int width)
{
	struct words cells = phrase_cells(result, metric, region);
	char *label = label_of(metric, region);
	size_t count = NR_COLUMNS;

	while (!*cells.list[count - 1])
		count--;
	printf("%s%*s", label, width - escaped_width(label), "");
	for (size_t i = 0; i < count; i++) {
		if (i == COLUMN_REMARK)
			printf("  %s", cells.list[i]);
		else if (i != COLUMN_CHANCE)
			printf(" %9s", cells.list[i]);
		else if (!equal(text_member(result, "noise"), "unknown"))
			printf(" %6s", cells.list[i]);
	}
	putchar('\n');
	free(label);
	words_free(&cells);
}

static void print_table(const json_t *result, const json_t *metric)
{
	const json_t *regions = json_object_get(result, "regions");
	int width = 0;

	/* Past the last there is no region, which gives the heading. */
	for (size_t i = 0; i <= json_array_size(regions); i++) {
		char *label = label_of(metric, json_array_get(regions, i));

		width = escaped_width(label) > width ? escaped_width(label) : width;
		free(label);
	}
	putchar('\n');
	print_line(result, metric, NULL, width);
	for (size_t i = 0; i < json_array_size(regions); i++)
		print_line(result, metric, json_array_get(regions, i), width);
}

static void print_cause(const json_t *cause)
{
	char *difference = phrase_difference(cause);

	printf("%12s  ", difference);
	if (text_member(cause, "name")) {
		print_escaped(stdout, text_member(cause, "metric"), "");
		fputs(" in ", stdout);
		print_escaped(stdout, text_member(cause, "name"), "");
		fputs(" (", stdout);
		print_escaped(stdout, text_member(cause, "file"), "");
		putchar(')');
	} else {
		fputs(text_member(cause, "kind"), stdout);
	}
	puts(json_is_true(json_object_get(cause, "certain")) ? "" : ", " WITHIN_SAMPLES_NOISE);
	free(difference);
}

static void print_causes(const json_t *region)
{
	json_t *causes = json_object_get(region, "causes"), *cause;
	char *path = path_text(json_object_get(region, "path"));
	size_t i;

	if (json_array_size(causes))
		printf("\nWhat changed in %s:\n", path);
	json_array_foreach(causes, i, cause)
		print_cause(cause);
	free(path);
}

static void print_remarks(const json_t *list, const char *kind)
{
	json_t *remark;
	size_t i;

	json_array_foreach(list, i, remark) {
		printf("%s%s (", i ? "" : "\n", kind);
		print_escaped(stdout, text_member(remark, "id"), "");
		fputs("): ", stdout);
		print_escaped(stdout, text_member(remark, "message"), "");
		putchar('\n');
	}
}

void print_diff_as_text(json_t *result)
{
	char *verdict = phrase_verdict(result);
	json_t *item;
	size_t i;

	for (int age = 0; age < NR_AGES; age++) {
		const json_t *side = json_object_get(result, age_name(age));
		unsigned int runs = (unsigned int)number_member(side, "runs");

		printf("%s: ", age_name(age));
		print_escaped(stdout, text_member(side, "path"), "");
		printf(runs > 1 ? ", the median of %u runs\n" : "\n", runs);
	}
	json_array_foreach(json_object_get(result, "metrics"), i, item) {
		if (metric_has_table(result, item))
			print_table(result, item);
	}
	json_array_foreach(json_object_get(result, "regions"), i, item)
		print_causes(item);
	print_remarks(json_object_get(result, "notes"), "note");
	print_remarks(json_object_get(result, "obstacles"), "obstacle");
	if (verdict)
		printf("\n%s\n", verdict);
	free(verdict);
}

void print_diff_as_json(json_t *result)
{
	print_and_free_json(stdout, json_incref(result));
}

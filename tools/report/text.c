// SPDX-License-Identifier: MIT
/* A report for people: the durations, the tree of regions, and then the functions and waits of each. */
#include <stdlib.h>

#include <perfgate.h>

#include "report/formats.h"
#include "report/waits.h"
#include "rows/print.h"
#include "util/escape.h"
#include "util/util.h"

static double share(struct amount part, struct amount whole)
{
	return whole.period ? 100.0 * (double)part.period / (double)whole.period :
			      100.0 * (double)part.samples / (double)whole.samples;
}

static void print_tree(const struct tally *region, struct amount whole, int level)
{
	for (size_t i = 0; i < region->count; i++) {
		const struct tally *part = region->parts[i];

		printf("%6.1f%% %6.1f%% %9llu  %*s", share(part->total, whole),
		       share(profile_self(part), whole), (unsigned long long)part->total.samples,
		       2 * level, "");
		print_escaped(stdout, part->name, "");
		putchar('\n');
		print_tree(part, whole, level + 1);
	}
}

static void print_functions(const struct tally *self, struct amount whole, size_t top)
{
	for (size_t i = 0; i < self->count && i < top; i++) {
		const struct tally *function = self->parts[i];
		char *file = profile_function_file(function);

		printf("%14.1f%% %9llu  ", share(function->total, whole),
		       (unsigned long long)function->total.samples);
		print_escaped(stdout, profile_function_name(function), "");
		fputs(" (", stdout);
		print_escaped(stdout, file, "");
		puts(")");
		free(file);
	}
}

static void print_stacks(const struct tally *self, struct amount whole, size_t top)
{
	(void)whole;
	for (size_t i = 0; i < self->count && i < top; i++) {
		char *time = time_text((double)self->parts[i]->total.period);
		char *summary = wait_summary(self->parts[i]->name);

		printf("%15s %9llu  %s\n", time, (unsigned long long)self->parts[i]->total.samples,
		       summary);
		free(summary);
		free(time);
	}
}

typedef void details_printer(const struct tally *self, struct amount whole, size_t top);

static void print_selves(const struct tally *region, details_printer *print_details,
			 struct amount whole, size_t top, const char **path, size_t level)
{
	for (size_t i = 0; i < region->count; i++) {
		const struct tally *part = region->parts[i];

		path[level] = part->name;
		for (size_t j = 0; part->details && j <= level; j++) {
			print_escaped(stdout, path[j], "");
			fputs(j < level ? " > " : "\n", stdout);
		}
		if (part->details)
			print_details(part->details, whole, top);
		print_selves(part, print_details, whole, top, path, level + 1);
	}
}

static void print_event(const struct tally *event, size_t top)
{
	const char *path[PERFGATE_MAX_LEVELS];

	print_escaped(stdout, event->name, "");
	printf(": %llu sample%s\n\n", (unsigned long long)event->total.samples,
	       plural(event->total.samples));
	if (event->count) {
		printf("%7s %7s %9s  %s\n", "total", "self", "samples", "region");
		print_tree(event, event->total, 0);
	}
	if (!top)
		return;
	printf("%s%15s %9s  %s\n", event->count ? "\n" : "", "self", "samples", "function");
	if (event->count)
		print_selves(event, print_functions, event->total, top, path, 0);
	else
		print_functions(event->details, event->total, top);
}

static void print_waits(const struct tally *kind, size_t top)
{
	char *time = time_text((double)kind->total.period);
	const char *path[PERFGATE_MAX_LEVELS];

	printf("\n%s: %s in %llu wait%s\n\n%15s %9s  %s\n", kind->name, time,
	       (unsigned long long)kind->total.samples, plural(kind->total.samples), "time",
	       "waits", "stack");
	print_selves(kind, print_stacks, kind->total, top, path, 0);
	free(time);
}

void print_text_report(const struct profile *profile, size_t top)
{
	bool has_rows = profile->rows && profile->rows->nr_shown;

	if (has_rows)
		rows_print_table(stdout, profile->rows, &(struct row_style){ .waits = true });
	for (size_t i = 0; i < profile->events.count; i++) {
		if (i || has_rows)
			putchar('\n');
		print_event(profile->events.parts[i], top);
	}
	for (size_t i = 0; top && i < profile->waits.count; i++)
		print_waits(profile->waits.parts[i], top);
}

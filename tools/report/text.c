// SPDX-License-Identifier: MIT
/* A report for people: the run, the durations, the tree of regions, and the functions and waits of each. */
#include <string.h>

#include <perfgate.h>

#include "report/choice.h"
#include "report/formats.h"
#include "report/overview.h"
#include "report/source_text.h"
#include "report/terminal.h"
#include "report/waits.h"
#include "rows/print.h"
#include "util/containers.h"
#include "util/escape.h"
#include "util/table.h"

/* A list of what the regions' own samples or waits were in. */
struct listing {
	struct table *table;
	struct amount whole;
	size_t top;
	bool of_lines;
	void (*add)(struct listing *listing, const struct tally *part);
};

/* An empty line goes between two sections. */
static bool has_printed;

static double share(struct amount part, struct amount whole)
{
	return whole.period ? 100.0 * (double)part.period / (double)whole.period :
			      100.0 * (double)part.samples / (double)whole.samples;
}

/* Two figures, and a name. */
static struct table *list_table(const char *first, const char *second, const char *name)
{
	struct table *table = table_new("  ");

	table_column(table, first, ALIGN_RIGHT, 15);
	table_column(table, second, ALIGN_RIGHT, 0);
	table_column(table, name, ALIGN_LEFT, 0);
	return table;
}

static void add_tree(struct table *table, const struct tally *region, struct amount whole,
		     int level)
{
	for (size_t i = 0; i < region->count; i++) {
		const struct tally *part = region->parts[i];
		char *name = escaped(part->name, "");

		table_cell(table, "%.1f%%", share(part->total, whole));
		table_cell(table, "%.1f%%", share(profile_self(part), whole));
		table_cell(table, "%llu", (unsigned long long)part->total.samples);
		table_cell(table, "%*s%s%s%s", 2 * level, "", colour(REGION), name, colour(PLAIN));
		free(name);
		add_tree(table, part, whole, level + 1);
	}
}

static void print_tree(const struct tally *event, struct amount whole)
{
	struct table *table = table_new("  ");

	table_column(table, "total", ALIGN_RIGHT, 7);
	table_column(table, "self", ALIGN_RIGHT, 6);
	table_column(table, "samples", ALIGN_RIGHT, 0);
	table_column(table, "region", ALIGN_LEFT, 0);
	add_tree(table, event, whole, 0);
	table_print_and_free(table, stdout);
}

static void add_figures(struct listing *listing, const struct tally *part)
{
	table_cell(listing->table, "%.1f%%", share(part->total, listing->whole));
	table_cell(listing->table, "%llu", (unsigned long long)part->total.samples);
}

static void add_function(struct listing *listing, const struct tally *function)
{
	char *name = escaped(profile_function_name(function), "");
	char *raw_file = profile_function_file(function), *file = escaped(raw_file, "");

	add_figures(listing, function);
	table_cell(listing->table, "%s %s(%s)%s", name, colour(DETAIL), file, colour(PLAIN));
	free(file);
	free(raw_file);
	free(name);
}

static void add_line(struct listing *listing, const struct tally *part)
{
	const struct source_line *line = profile_line(part);
	char *name = escaped(line->function->name, ""), *outer = escaped(line->outer->name, "");
	char *file = escaped(line->path ? basename(line->path) : line->outer->file, "");
	char *code = source_text(line);

	add_figures(listing, part);
	if (line->path)
		table_cell(listing->table, "%s:%u in %s%s%s", file, line->number, name,
			   line->is_inlined ? ", inlined in " : "", line->is_inlined ? outer : "");
	else
		table_cell(listing->table, "no line, in %s %s(%s)%s", name, colour(DETAIL), file,
			   colour(PLAIN));
	if (code) {
		table_cell(listing->table, "%s", "");
		table_cell(listing->table, "%s", "");
		table_cell(listing->table, "    %s%s%s", colour(DETAIL), code, colour(PLAIN));
	}
	free(code);
	free(file);
	free(outer);
	free(name);
}

static void add_wait(struct listing *listing, const struct tally *stack)
{
	char *time = time_text((double)stack->total.period);
	char *summary = wait_summary(stack->name);

	table_cell(listing->table, "%s", time);
	table_cell(listing->table, "%llu", (unsigned long long)stack->total.samples);
	table_cell(listing->table, "%s", summary);
	free(summary);
	free(time);
}

static void add_self(struct listing *listing, const struct tally *holder)
{
	const struct tally *self = listing->of_lines ? holder->lines : holder->details;

	for (size_t i = 0; self && i < self->count && i < listing->top; i++)
		listing->add(listing, self->parts[i]);
}

static void add_selves(struct listing *listing, const struct tally *region, const char *outer_path)
{
	for (size_t i = 0; i < region->count; i++) {
		char *name = escaped(region->parts[i]->name, "");
		char *path = formatted("%s%s%s", outer_path ?: "", outer_path ? " > " : "", name);

		if (region->parts[i]->details)
			table_caption(listing->table, "%s%s%s", colour(REGION), path,
				      colour(PLAIN));
		add_self(listing, region->parts[i]);
		add_selves(listing, region->parts[i], path);
		free(path);
		free(name);
	}
}

static void print_event(const struct profile *profile, const struct tally *event, size_t top)
{
	struct listing listing = { .whole = tally_find(&profile->events, event->name)->total,
				   .top = top,
				   .of_lines = profile->with_lines,
				   .add = profile->with_lines ? add_line : add_function };
	bool has_tree = event->count && profile_has_names(profile);

	fputs(colour(HEADING), stdout);
	print_escaped(stdout, event->name, "");
	printf(": %llu sample%s%s\n\n", (unsigned long long)event->total.samples,
	       plural(event->total.samples), colour(PLAIN));
	if (has_tree)
		print_tree(event, listing.whole);
	if (!top)
		return;
	listing.table = list_table("self", "samples", listing.of_lines ? "line" : "function");
	if (has_tree) {
		putchar('\n');
		add_selves(&listing, event, NULL);
	} else {
		add_self(&listing, event);
	}
	table_print_and_free(listing.table, stdout);
}

static void print_waits(const struct tally *kind, size_t top)
{
	struct listing listing = { list_table("time", "waits", "stack"), .top = top,
				   .add = add_wait };
	char *time = time_text((double)kind->total.period);

	printf("%s%s: %s in %llu wait%s%s\n\n", colour(HEADING), kind->name, time,
	       (unsigned long long)kind->total.samples, plural(kind->total.samples), colour(PLAIN));
	add_selves(&listing, kind, NULL);
	table_print_and_free(listing.table, stdout);
	free(time);
}

static void begin_section(void)
{
	if (has_printed)
		putchar('\n');
	has_printed = true;
}

static void print_samples(const struct profile *profile, const struct tally *events,
			  const struct tally *waits, size_t top)
{
	for (size_t i = 0; i < events->count; i++) {
		begin_section();
		print_event(profile, events->parts[i], top);
	}
	for (size_t i = 0; top && i < waits->count; i++) {
		begin_section();
		print_waits(waits->parts[i], top);
	}
}

static void print_tail(const struct tail *tail)
{
	char *path = row_path_text(tail->row);

	printf("%s%s has a long tail:%s %s\n", colour(NOTABLE), path, colour(PLAIN), tail->summary);
	free(path);
}

/* A name alone would choose the inner regions of that name too. */
static bool has_namesake(const struct rows *rows, const struct row *row)
{
	for (size_t i = 0; rows && i < rows->nr_shown; i++) {
		if (rows->shown[i] != row && equal(rows->shown[i]->name, row->name))
			return true;
	}
	return false;
}

static void print_tail_command(const struct profile *profile, const struct row *row)
{
	const char *path[PERFGATE_MAX_LEVELS];
	char *choice = choice_of_path(path, row_path(row, path)), *words, *shown;
	size_t size;
	FILE *out = allocated(open_memstream(&words, &size));

	put_shell_word(out, has_namesake(profile->rows, row) ? choice : row->name);
	if (!equal(profile->path, "perf.data")) {
		fputs(" -i ", out);
		put_shell_word(out, profile->path);
	}
	if (fclose(out))
		die("out of memory");
	shown = excerpt(words, size);
	printf("For all causes and the worst calls: perfgate report --slowest --region %s\n",
	       shown);
	free(shown);
	free(words);
	free(choice);
}

static void print_thread(const struct profile *profile, const struct thread_profile *thread,
			 size_t top)
{
	begin_section();
	printf("%sThread %d (", colour(HEADING), thread->tid);
	print_escaped(stdout, thread->comm, "");
	printf(") of process %d%s\n", thread->pid, colour(PLAIN));
	has_printed = false;
	print_samples(profile, &thread->events, &thread->waits, top);
}

void print_text_report(const struct profile *profile, size_t top)
{
	has_printed = overview_print(profile);
	if (profile->rows && profile->rows->nr_shown &&
	    (profile_has_names(profile) || !overview_is_whole_run(profile))) {
		begin_section();
		rows_print_table(stdout, profile->rows, &(struct row_style){ .waits = true });
	}
	if (profile->tails) {
		begin_section();
		for_each(tail, profile->tails)
			print_tail(tail);
		print_tail_command(profile, profile->tails[0].row);
	}
	print_samples(profile, &profile->events, &profile->waits, profile->per_thread ? 0 : top);
	for_each(thread, profile->threads)
		print_thread(profile, *thread, top);
}

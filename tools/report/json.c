// SPDX-License-Identifier: MIT
/* A report for programs. Each row has every event, with zeros where it had no sample. */
#include <stdlib.h>

#include <perfgate.h>

#include "report/formats.h"
#include "report/overview.h"
#include "report/waits.h"
#include "report/warnings.h"
#include "rows/print.h"
#include "util/containers.h"
#include "util/json.h"

static json_t *functions_json(const struct tally *self, size_t top)
{
	json_t *list = json_array();

	for (size_t i = 0; self && i < self->count && i < top; i++) {
		const struct tally *function = self->parts[i];
		json_t *entry = put_element(list, json_object());
		char *file = profile_function_file(function);

		put_member(entry, "name", text_json(profile_function_name(function)));
		if (!equal(profile_function_name(function), profile_function_signature(function)))
			put_member(entry, "signature",
				   text_json(profile_function_signature(function)));
		put_member(entry, "file", text_json(file));
		put_member(entry, "samples", count_json(function->total.samples));
		put_member(entry, "period", count_json(function->total.period));
		free(file);
	}
	return list;
}

static json_t *lines_json(const struct tally *lines, size_t top)
{
	json_t *list = json_array();

	for (size_t i = 0; lines && i < lines->count && i < top; i++) {
		const struct source_line *line = profile_line(lines->parts[i]);
		json_t *entry = put_element(list, json_object());

		put_member(entry, "source", text_json(line->path));
		put_member(entry, "line", line->path ? count_json(line->number) : json_null());
		put_member(entry, "function", text_json(line->function->name));
		if (line->is_inlined)
			put_member(entry, "inlined_in", text_json(line->outer->name));
		put_member(entry, "file", text_json(line->outer->file));
		put_member(entry, "samples", count_json(lines->parts[i]->total.samples));
		put_member(entry, "period", count_json(lines->parts[i]->total.period));
	}
	return list;
}

static void put_pair(json_t *object, const struct tally *event, uint64_t total, uint64_t self)
{
	json_t *pair = put_named(object, event->name, json_object());

	put_member(pair, "total", count_json(total));
	put_member(pair, "self", count_json(self));
}

/* Where a walk of all the events' trees at once has got to. A tree that lacks the path has NULL. */
struct walk {
	const struct profile *profile;
	const struct tally *events;
	json_t *rows; /* takes the rows, unless the stream does */
	struct json_stream *stream;
	size_t top;
	const char *path[PERFGATE_MAX_LEVELS];
};

static void add_waits(json_t *list, const struct tally *kind, const struct row *row, size_t top)
{
	const struct tally *region = profile_find(kind, row);
	const struct tally *stacks = region ? region->details : NULL;

	for (size_t i = 0; stacks && i < stacks->count && i < top; i++) {
		json_t *entry = put_element(list, json_object());

		put_member(entry, "kind", text_json(kind->name));
		put_member(entry, "ns", count_json(stacks->parts[i]->total.period));
		put_member(entry, "count", count_json(stacks->parts[i]->total.samples));
		put_member(entry, "stack", wait_stack_json(stacks->parts[i]->name));
	}
}

static void add_durations(json_t *object, const struct walk *walk, size_t levels)
{
	const struct profile *profile = walk->profile;
	const struct row *row = profile->rows ? rows_find(profile->rows, walk->path, levels) : NULL;
	json_t *waits = row && profile->has_waits ? json_array() : NULL;

	if (row)
		row_add_json(object, profile->rows, row);
	if (waits)
		put_member(object, "waits", waits);
	for (size_t i = 0; waits && i < profile->waits.count; i++)
		add_waits(waits, profile->waits.parts[i], row, walk->top);
}

static void add_row(const struct walk *walk, size_t levels, const struct tally **regions)
{
	json_t *row = json_object();
	json_t *path = put_member(row, "path", json_array());
	json_t *samples = put_member(row, "samples", json_object());
	json_t *periods = put_member(row, "period", json_object());
	json_t *functions = put_member(row, "functions", json_object());
	json_t *lines = walk->profile->with_lines ? put_member(row, "lines", json_object()) : NULL;

	for (size_t level = 0; level < levels; level++)
		put_element(path, text_json(walk->path[level]));
	for (size_t i = 0; i < walk->events->count; i++) {
		const struct tally *event = walk->events->parts[i];
		const struct tally *region = regions[i] ?: &(struct tally){ 0 };
		struct amount self = profile_self(region);

		put_pair(samples, event, region->total.samples, self.samples);
		put_pair(periods, event, region->total.period, self.period);
		put_named(functions, event->name, functions_json(region->details, walk->top));
		if (lines)
			put_named(lines, event->name, lines_json(region->lines, walk->top));
	}
	if (walk->events == &walk->profile->events)
		add_durations(row, walk, levels);
	if (walk->stream)
		json_stream_put(walk->stream, row);
	else
		put_element(walk->rows, row);
}

/* Returns the first event that has a region of that name inside its outer one. */
static size_t step_into(const struct walk *walk, const struct tally **outer, const char *name,
			const struct tally **inner)
{
	size_t first = 0;

	for (size_t i = walk->events->count; i--;) {
		inner[i] = outer[i] ? tally_find(outer[i], name) : NULL;
		first = inner[i] ? i : first;
	}
	return first;
}

static void add_rows(struct walk *walk, size_t level, const struct tally **outer)
{
	const struct tally **inner = allocated(calloc(walk->events->count, sizeof(struct tally *)));

	for (size_t i = 0; i < walk->events->count; i++) {
		for (size_t j = 0; outer[i] && j < outer[i]->count; j++) {
			walk->path[level] = outer[i]->parts[j]->name;
			if (step_into(walk, outer, walk->path[level], inner) != i)
				continue;
			add_row(walk, level + 1, inner);
			add_rows(walk, level + 1, inner);
		}
	}
	free((void *)inner);
}

static void add_rows_without_samples(struct walk *walk, const struct rows *rows)
{
	const struct tally **none =
		allocated(calloc(walk->events->count + 1, sizeof(struct tally *)));

	for (size_t i = 0; i < rows->nr_shown; i++) {
		bool sampled = false;

		for (size_t event = 0; event < walk->events->count; event++)
			sampled |= profile_find(walk->events->parts[event], rows->shown[i]) != NULL;
		if (!sampled)
			add_row(walk, row_path(rows->shown[i], walk->path), none);
	}
	free((void *)none);
}

static void add_events(json_t *report, const struct profile *profile, const struct tally *all,
		       size_t top)
{
	json_t *events = put_member(report, "events", json_object());

	for (size_t i = 0; i < all->count; i++) {
		const struct tally *event = all->parts[i];
		json_t *entry = put_named(events, event->name, json_object());

		put_member(entry, "samples", count_json(event->total.samples));
		put_member(entry, "period", count_json(event->total.period));
		put_member(entry, "functions", functions_json(event->details, top));
		if (profile->with_lines)
			put_member(entry, "lines", lines_json(event->lines, top));
	}
}

static json_t *thread_json(const struct profile *profile, const struct thread_profile *thread,
			   size_t top)
{
	struct walk walk = { .profile = profile, .events = &thread->events, .top = top };
	json_t *object = json_object();

	put_member(object, "pid", json_integer(thread->pid));
	put_member(object, "tid", json_integer(thread->tid));
	put_member(object, "comm", text_json(thread->comm));
	add_events(object, profile, &thread->events, top);
	walk.rows = put_member(object, "by_region", json_array());
	if (thread->events.count)
		add_rows(&walk, 0, (const struct tally **)thread->events.parts);
	return object;
}

static void add_findings(json_t *report, const struct profile *profile)
{
	json_t *tails = profile->tails ? put_member(report, "long_tails", json_array()) : NULL;
	char *advice = stack_check_advice(&profile->stack_check);

	if (overview_outside_share(profile) >= 0)
		put_member(report, "outside_share", json_real(overview_outside_share(profile)));
	if (advice)
		put_member(report, "stack_advice", text_json(advice));
	free(advice);
	for_each(tail, profile->tails) {
		const char *path[PERFGATE_MAX_LEVELS + 1] = { 0 };
		json_t *entry = put_element(tails, json_object());

		row_path(tail->row, path);
		put_member(entry, "path", words_json((char **)path));
		put_member(entry, "summary", text_json(tail->summary));
	}
}

void profile_print_json(FILE *out, const struct profile *profile, size_t top)
{
	json_t *report = json_object();
	struct json_stream rows;
	struct walk walk = { profile, &profile->events, .stream = &rows, .top = top };

	put_member(report, "format", count_json(JSON_FORMAT));
	put_member(report, "version", text_json(perfgate_version()));
	put_member(report, "labelled", json_boolean(profile->labelled));
	put_member(report, "selected", words_json(profile->selection.regions.list));
	add_events(report, profile, &profile->events, top);
	if (profile->per_thread)
		put_member(report, "by_thread", json_array());
	for_each(thread, profile->threads)
		put_element(json_object_get(report, "by_thread"),
			    thread_json(profile, *thread, top));
	add_findings(report, profile);
	put_member(report, "warnings", profile_warnings_json(profile));
	if (profile->run)
		put_member(report, "run", json_incref(profile->run));
	rows = json_stream_begin(out, report, "by_region");
	if (profile->events.count)
		add_rows(&walk, 0, (const struct tally **)profile->events.parts);
	if (profile->rows)
		add_rows_without_samples(&walk, profile->rows);
	json_stream_end(&rows);
}

void print_json_report(const struct profile *profile, size_t top)
{
	profile_print_json(stdout, profile, top);
}

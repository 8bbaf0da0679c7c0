// SPDX-License-Identifier: MIT
/* Adds a file's samples up, by event, region and function. */
#include <stdlib.h>
#include <string.h>

#include <perfgate.h>

#include "report/choice.h"
#include "report/function_names.h"
#include "report/profile.h"
#include "report/stays.h"
#include "report/shape.h"
#include "report/terminal.h"
#include "report/waits.h"
#include "rows/stored.h"
#include "util/containers.h"
#include "util/trailer.h"

struct known_thread {
	uint64_t key;
	struct thread_profile *value;
};

/* Those of the profile that is being read. */
static struct known_thread *threads;

bool selection_has_path(const struct selection *selection, const char *const *names, size_t count)
{
	for (size_t i = 0; i < selection->regions.count; i++) {
		if (choice_level(selection->regions.list[i], names, count) < count)
			return true;
	}
	return !selection->regions.count;
}

bool profile_has_names(const struct profile *profile)
{
	return profile->names.count > !!tally_find(&profile->names, UNNAMED_REGION);
}

static bool is_selected(const struct sample *sample, const struct selection *selection)
{
	if (selection->event && !sample_is_call(sample) &&
	    !equal(selection->event, sample_event(sample)))
		return false;
	if (!sample->path.count && sample->labelled)
		return selection_has_path(selection, (const char *[]){ UNNAMED_REGION }, 1);
	return selection_has_path(selection, (const char **)sample->path.list, sample->path.count);
}

static void add_function(struct tally *holder, const struct sample *sample)
{
	char *stack = sample_is_wait(sample) ? wait_stack(sample) : NULL;

	if (!holder->details)
		holder->details = allocated(calloc(1, sizeof(*holder->details)));
	tally_add(holder->details, sample->period);
	tally_add(tally_part(holder->details, stack ?: sample->frames[0]->key), sample->period);
	free(stack);
}

static void add_line(struct tally *holder, const struct sample *sample)
{
	const struct place *place = sample->places[0];
	const struct source_line *line = place->lines[place->nr_lines - 1];
	struct tally *part;

	if (!holder->lines)
		holder->lines = allocated(calloc(1, sizeof(*holder->lines)));
	part = tally_part(holder->lines, line->key);
	part->subject = line;
	tally_add(holder->lines, sample->period);
	tally_add(part, sample->period);
}

static void add_self(const struct profile *profile, struct tally *holder,
		     const struct sample *sample)
{
	add_function(holder, sample);
	if (profile->with_lines && !sample_is_wait(sample))
		add_line(holder, sample);
}

static enum stack_detail detail_of_stacks(const struct profile *profile)
{
	if (profile->no_inline)
		return STACKS_OF_SYMBOLS;
	return profile->stacks_of_places ? STACKS_OF_PLACES : STACKS_WITH_INLINED;
}

static size_t new_levels(const struct tally *region, const struct words *path)
{
	size_t level = 0;

	while (level < path->count && (region = tally_find(region, path->list[level])))
		level++;
	return path->count - level;
}

/* The sample's own, or one that stands in for it. */
static const struct words *path_of_row(struct profile *profile, const struct tally *event,
				       const struct sample *sample)
{
	static char *unnamed_name = UNNAMED_REGION, *other_name = OTHER_PATHS;
	static const struct words unnamed = { &unnamed_name, 1 }, other = { &other_name, 1 };
	size_t more = new_levels(event, &sample->path);

	if (sample->labelled && !sample->path.count)
		return &unnamed;
	if (more && profile->paths + more > MAX_PATHS) {
		profile->past_limit++;
		return &other;
	}
	profile->paths += more;
	return &sample->path;
}

static void add_to_tree(const struct profile *profile, struct tally *holder,
			const struct sample *sample, const struct words *path)
{
	tally_add(holder, sample->period);
	if (!sample_is_wait(sample))
		add_self(profile, holder, sample);
	for (size_t level = 0; level < path->count; level++) {
		holder = tally_part(holder, path->list[level]);
		tally_add(holder, sample->period);
	}
	if (path->count)
		add_self(profile, holder, sample);
}

static void add_to_thread(struct profile *profile, const struct sample *sample,
			  const struct words *path)
{
	uint64_t key = sample_thread(sample);
	struct thread_profile *thread = hmget(threads, key);
	struct tally *all;

	if (!thread) {
		thread = allocated(malloc(sizeof(*thread)));
		*thread = (struct thread_profile){ .pid = sample->pid, .tid = sample->tid };
		hmput(threads, key, thread);
		arrput(profile->threads, thread);
	}
	if (!thread->comm || !equal(thread->comm, sample->comm)) {
		free(thread->comm);
		thread->comm = formatted("%s", sample->comm);
	}
	all = sample_is_wait(sample) ? &thread->waits : &thread->events;
	tally_add(all, sample->period);
	add_to_tree(profile, tally_part(all, sample_event(sample)), sample, path);
}

static const struct stack *add_sample(struct profile *profile, const struct sample *sample,
				      bool with_stacks)
{
	bool is_wait = sample_is_wait(sample);
	struct tally *holder =
		tally_part(is_wait ? &profile->waits : &profile->events, sample_event(sample));
	const struct words *path = path_of_row(profile, holder, sample);

	add_to_tree(profile, holder, sample, path);
	if (profile->per_thread)
		add_to_thread(profile, sample, path);
	if (with_stacks || is_wait)
		stack_check_add(&profile->stack_check, sample);
	for (size_t bit = 0; !is_wait && bit < ARRAY_SIZE(profile->flagged); bit++)
		profile->flagged[bit] += sample->flags >> bit & 1;
	return with_stacks ? stacks_add(&profile->stacks, sample, path, detail_of_stacks(profile)) :
			     NULL;
}

static void note_names(struct profile *profile, const struct sample *sample)
{
	profile->timed += !!(sample->flags & PERFGATE_LABEL_TIMED);
	profile->labelled |= sample->labelled;
	tally_add(tally_part(&profile->all_events, sample_event(sample)), 1);
	for (size_t level = 0; level < sample->path.count && profile->names.count < MAX_PATHS;
	     level++)
		tally_add(tally_part(&profile->names, sample->path.list[level]), 1);
}

static void sort(struct tally *region)
{
	tally_sort(region);
	if (region->details)
		tally_sort(region->details);
	if (region->lines)
		tally_sort(region->lines);
	for (size_t i = 0; i < region->count; i++)
		sort(region->parts[i]);
}

static void sort_samples(struct tally *events, struct tally *waits)
{
	for (size_t i = 0; i < events->count; i++)
		sort(events->parts[i]);
	sort(waits);
}

static int compare_threads(const void *a, const void *b)
{
	const struct thread_profile *left = *(struct thread_profile *const *)a;
	const struct thread_profile *right = *(struct thread_profile *const *)b;

	if (left->events.total.samples != right->events.total.samples)
		return left->events.total.samples > right->events.total.samples ? -1 : 1;
	return (left->tid > right->tid) - (left->tid < right->tid);
}

void profile_sort(struct profile *profile)
{
	sort_samples(&profile->events, &profile->waits);
	tally_sort(&profile->names);
	for_each(thread, profile->threads)
		sort_samples(&(*thread)->events, &(*thread)->waits);
	if (profile->threads)
		qsort((void *)profile->threads, arrlen(profile->threads),
		      sizeof(struct thread_profile *), compare_threads);
}

/* The regions around a selected one stay, as they do in the tree of samples. */
static void select_rows(struct rows *rows, const struct selection *selection)
{
	size_t first = rows->nr_shown;

	for (size_t i = rows->nr_shown; i--;) {
		const char *names[PERFGATE_MAX_LEVELS];
		size_t levels = row_path(rows->shown[i], names);

		if (selection_has_path(selection, names, levels) ||
		    (first < rows->nr_shown && rows->shown[first]->outer == rows->shown[i]))
			rows->shown[--first] = rows->shown[i];
	}
	rows->nr_shown -= first;
	for (size_t i = 0; i < rows->nr_shown; i++)
		rows->shown[i] = rows->shown[first + i];
}

/* A saved file has no counters. Waits at the edges of triggered calls are then all that (unnamed) may hold. */
static void drop_idle_unnamed(struct rows *rows)
{
	for (size_t i = rows->nr_shown; i--;) {
		const struct row *row = rows->shown[i];

		if (!row->path && !row->figures[CALLS].total && !row->figures[TIME].total &&
		    !row->figures[TIME].self && !arrlen(row->inner)) {
			arrdel(rows->shown, i);
			rows->nr_shown--;
		}
	}
}

void profile_open(struct profile *profile)
{
	if (profile->selection.event)
		words_add(&profile->chosen_events, profile->selection.event);
	profile->run = trailer_load(profile->path, TRAILER_RUN, JSON_FORMAT);
	if (profile->run && shape_find_fault(profile->run))
		trailer_die_of_damage(profile->path, TRAILER_RUN);
	profile->rows = rows_load(profile->path, &profile->has_waits);
	profile->labelled =
		profile->rows ||
		(profile->run && !json_is_false(json_object_get(profile->run, "labelled")));
	if (!profile->rows)
		return;
	if (json_object_get(profile->run, "saved"))
		drop_idle_unnamed(profile->rows);
	for (size_t i = 0; i < profile->rows->nr_shown; i++)
		tally_part(&profile->names, profile->rows->shown[i]->name);
	select_rows(profile->rows, &profile->selection);
}

void profile_read(struct profile *profile, bool with_stacks, sample_listener *listener)
{
	bool joins = join_begin(profile->path);

	profile->labelled |= joins;
	progress_begin(json_integer_value(json_object_get(profile->run, "samples_kept")));
	samples_open(&(struct sample_source){
		profile->path, with_stacks || profile->has_waits, &profile->chosen_events,
		profile->with_lines || (with_stacks && !profile->no_inline) });
	profile->stack_check.recorded = samples_call_graph();
	for (const struct sample *sample; (sample = joins ? join_next() : samples_next());) {
		const struct stack *stack = NULL;

		if (!sample_is_call(sample) && !sample_is_wait(sample))
			progress_step();
		if (!sample_is_call(sample))
			note_names(profile, sample);
		if (listener && profile->rows)
			stays_take(sample);
		if (!is_selected(sample, &profile->selection))
			continue;
		if (!sample_is_call(sample))
			stack = add_sample(profile, sample, with_stacks);
		if (listener)
			listener(sample, stack);
	}
	progress_end();
	hmfree(threads);
	profile_sort(profile);
	profile->lost = samples_lost();
	profile->changed = samples_changed_builds();
	if (joins)
		profile->unjoined = join_end();
}

const struct tally *profile_find(const struct tally *event, const struct row *row)
{
	const struct tally *outer = row->outer ? profile_find(event, row->outer) : event;

	return outer ? tally_find(outer, row->name) : NULL;
}

void profile_free(struct profile *profile)
{
	for_each(thread, profile->threads) {
		tally_clear(&(*thread)->events);
		tally_clear(&(*thread)->waits);
		free((*thread)->comm);
		free(*thread);
	}
	arrfree(profile->threads);
	for_each(tail, profile->tails)
		free(tail->summary);
	arrfree(profile->tails);
	tally_clear(&profile->events);
	stacks_clear(&profile->stacks);
	tally_clear(&profile->names);
	tally_clear(&profile->all_events);
	tally_clear(&profile->waits);
	rows_free(profile->rows);
	json_decref(profile->run);
	warnings_free(profile->warnings);
	words_free(&profile->selection.regions);
	words_free(&profile->chosen_events);
}

struct amount profile_self(const struct tally *region)
{
	return region->details ? region->details->total : (struct amount){ 0 };
}

const char *profile_function_name(const struct tally *function)
{
	return function_shown(profile_function_signature(function));
}

const char *profile_function_signature(const struct tally *function)
{
	return strchr(function->name, '/') + 1;
}

char *profile_function_file(const struct tally *function)
{
	return allocated(strndup(function->name, strcspn(function->name, "/")));
}

const struct source_line *profile_line(const struct tally *line)
{
	return line->subject;
}

// SPDX-License-Identifier: MIT
/* Adds a file's samples up, by event, region and function. */
#include <stdlib.h>
#include <string.h>

#include <perfgate.h>

#include "report/profile.h"
#include "report/waits.h"
#include "rows/stored.h"
#include "util/escape.h"
#include "util/util.h"

static bool has_selected_name(const char *const *names, size_t count,
			      const struct selection *selection)
{
	for (size_t i = 0; i < selection->regions.count; i++) {
		for (size_t level = 0; level < count; level++) {
			if (!strncmp(selection->regions.list[i], names[level], PERFGATE_MAX_NAME))
				return true;
		}
	}
	return !selection->regions.count;
}

static const char *event_of(const struct sample *sample)
{
	return sample_is_wait(sample) ? wait_name(sample->call.kind - PERFGATE_CALL_WAIT) :
					sample->event;
}

static bool is_selected(const struct sample *sample, const struct selection *selection)
{
	if (selection->event && !equal(selection->event, event_of(sample)))
		return false;
	if (!sample->path.count && sample->labelled)
		return has_selected_name((const char *[]){ UNNAMED_REGION }, 1, selection);
	return has_selected_name((const char **)sample->path.list, sample->path.count, selection);
}

static void add_function(struct tally *holder, const struct sample *sample)
{
	char *name = sample_is_wait(sample) ?
			     wait_stack(sample) :
			     formatted("%s/%s", sample->files.list[0], sample->functions.list[0]);

	if (!holder->details)
		holder->details = allocated(calloc(1, sizeof(*holder->details)));
	tally_add(holder->details, sample->period);
	tally_add(tally_part(holder->details, name), sample->period);
	free(name);
}

static size_t new_levels(const struct tally *region, const struct words *path)
{
	size_t level = 0;

	while (level < path->count && (region = tally_find(region, path->list[level])))
		level++;
	return path->count - level;
}

static void add_to_regions(struct profile *profile, struct tally *region,
			   const struct sample *sample)
{
	struct words path = sample->path;
	size_t more = new_levels(region, &path);
	char *stand_in = NULL;

	if (!path.count) {
		stand_in = UNNAMED_REGION;
	} else if (more && profile->paths + more > MAX_PATHS) {
		stand_in = OTHER_PATHS;
		profile->past_limit++;
	} else {
		profile->paths += more;
	}
	if (stand_in)
		path = (struct words){ &stand_in, 1 };
	for (size_t level = 0; level < path.count; level++) {
		region = tally_part(region, path.list[level]);
		tally_add(region, sample->period);
	}
	add_function(region, sample);
}

static void add_stack(struct profile *profile, const struct sample *sample)
{
	size_t first = sample_is_wait(sample) ? wait_own_frames(sample) : 0, size;
	char *stack;
	FILE *out = allocated(open_memstream(&stack, &size));

	if (sample->labelled && !sample->path.count)
		fputs("region:" UNNAMED_REGION ";", out);
	for (size_t level = 0; level < sample->path.count; level++) {
		fputs("region:", out);
		print_escaped(out, sample->path.list[level], ";");
		fputc(';', out);
	}
	for (size_t i = sample->functions.count; i-- > first;) {
		print_escaped(out, sample->functions.list[i], ";");
		fputs(i > first ? ";" : "", out);
	}
	if (fclose(out))
		die("out of memory");
	tally_add(tally_part(tally_part(&profile->stacks, event_of(sample)), stack),
		  sample->period);
	free(stack);
}

/* Folded stacks are of one event, and of waits only if those were asked for. */
static void add_wait(struct profile *profile, const struct sample *sample, bool folded)
{
	struct tally *kind = tally_part(&profile->waits, event_of(sample));

	tally_add(kind, sample->period);
	add_to_regions(profile, kind, sample);
	profile->periods_differ |= folded;
	if (folded)
		add_stack(profile, sample);
}

static void add_sample(struct profile *profile, const struct sample *sample, bool call_chains)
{
	struct tally *event = tally_part(&profile->events, sample->event);

	profile->periods_differ |= event->total.period != event->total.samples * sample->period;
	tally_add(event, sample->period);
	add_function(event, sample);
	if (sample->labelled)
		add_to_regions(profile, event, sample);
	if (call_chains)
		add_stack(profile, sample);
	for (size_t bit = 0; bit < ARRAY_SIZE(profile->flagged); bit++)
		profile->flagged[bit] += sample->flags >> bit & 1;
}

static void note_names(struct profile *profile, const struct sample *sample)
{
	profile->timed += !!(sample->flags & PERFGATE_LABEL_TIMED);
	profile->labelled |= sample->labelled;
	tally_add(tally_part(&profile->all_events, event_of(sample)), 1);
	for (size_t level = 0; level < sample->path.count && profile->names.count < MAX_PATHS;
	     level++)
		tally_add(tally_part(&profile->names, sample->path.list[level]), 1);
}

static void sort(struct tally *region)
{
	tally_sort(region);
	if (region->details)
		tally_sort(region->details);
	for (size_t i = 0; i < region->count; i++)
		sort(region->parts[i]);
}

void profile_read_rows(struct profile *profile, const struct sample_source *source)
{
	samples_check_file(source);
	profile->rows = rows_load(source->path, &profile->has_waits);
	profile->labelled |= profile->rows != NULL;
	for (size_t i = 0; profile->rows && i < profile->rows->nr_shown; i++)
		tally_part(&profile->names, profile->rows->shown[i]->name);
}

/* The regions around a selected one stay, as they do in the tree of samples. */
static void select_rows(struct rows *rows, const struct selection *selection)
{
	size_t first = rows->nr_shown;

	for (size_t i = rows->nr_shown; i--;) {
		const char *names[PERFGATE_MAX_LEVELS];
		size_t levels = row_path(rows->shown[i], names);

		if (has_selected_name(names, levels, selection) ||
		    (first < rows->nr_shown && rows->shown[first]->outer == rows->shown[i]))
			rows->shown[--first] = rows->shown[i];
	}
	rows->nr_shown -= first;
	for (size_t i = 0; i < rows->nr_shown; i++)
		rows->shown[i] = rows->shown[first + i];
}

void profile_read(struct profile *profile, const struct sample_source *source,
		  const struct selection *selection)
{
	struct sample_source with_waits = *source;

	profile_read_rows(profile, source);
	if (profile->rows)
		select_rows(profile->rows, selection);
	with_waits.call_chains |= profile->has_waits;
	samples_open(&with_waits);
	for (const struct sample *sample; (sample = samples_next());) {
		if (sample_is_call(sample))
			continue;
		note_names(profile, sample);
		if (!is_selected(sample, selection))
			continue;
		if (sample_is_wait(sample))
			add_wait(profile, sample, source->call_chains && selection->event);
		else
			add_sample(profile, sample, source->call_chains);
	}
	for (size_t i = 0; i < profile->events.count; i++)
		sort(profile->events.parts[i]);
	sort(&profile->waits);
	tally_sort(&profile->names);
	profile->lost = samples_lost();
}

const struct tally *profile_find(const struct tally *event, const struct row *row)
{
	const struct tally *outer = row->outer ? profile_find(event, row->outer) : event;

	return outer ? tally_find(outer, row->name) : NULL;
}

void profile_free(struct profile *profile)
{
	tally_clear(&profile->events);
	tally_clear(&profile->stacks);
	tally_clear(&profile->names);
	tally_clear(&profile->all_events);
	tally_clear(&profile->waits);
	rows_free(profile->rows);
}

struct amount profile_self(const struct tally *region)
{
	return region->details ? region->details->total : (struct amount){ 0 };
}

const char *profile_function_name(const struct tally *function)
{
	return strchr(function->name, '/') + 1;
}

char *profile_function_file(const struct tally *function)
{
	return allocated(strndup(function->name, strcspn(function->name, "/")));
}

// SPDX-License-Identifier: MIT
/* Adds the figures of one run's profile to its side. */
#include <math.h>

#include "diff/from_profile.h"
#include "report/places.h"
#include "rows/figures.h"

/* Where a walk of one event's regions has got to. */
struct walk {
	struct side *side;
	const struct profile *profile;
	const char *event;
	char *names[PERFGATE_MAX_LEVELS + 1];
};

/* A name is spelt as in JSON, which has only UTF-8, so that it matches that of a saved baseline. */
static struct words path_to(struct walk *walk, size_t level, const char *name)
{
	json_t *valid = text_json(name);

	walk->names[level] = (char *)side_text(walk->side, json_string_value(valid));
	walk->names[level + 1] = NULL;
	json_decref(valid);
	return (struct words){ walk->names, level + 1 };
}

/* A region has every event, if only with no sample. */
static struct reading *reading_at(struct walk *walk, const struct words *path)
{
	struct reading *reading = side_reading(walk->side, path);
	const struct tally *events = &walk->profile->events;

	for (size_t i = 0; i < events->count; i++)
		side_add_samples(walk->side, reading,
				 (struct measure){ .metric = events->parts[i]->name }, 0);
	return reading;
}

static struct measure measure_of(const char *metric, const struct figure *figure)
{
	return (struct measure){ metric, figure->running ? figure->total : NAN, figure->overhead,
				 .scaled = figure->running < 1 };
}

/* The threads of a region add up, but for their percentiles. */
static void take_row(struct walk *walk, const struct row *row)
{
	const struct rows *rows = walk->profile->rows;
	const struct figure *figures = row->figures;
	const char *names[PERFGATE_MAX_LEVELS];
	size_t levels = row_path(row, names);
	struct side *side = walk->side;
	struct words path = { 0 };
	struct reading *reading;

	for (size_t level = 0; level < levels; level++)
		path = path_to(walk, level, names[level]);
	reading = reading_at(walk, &path);
	reading->unfinished += row_unfinished(rows, row);
	side_add(side, reading, measure_of("calls", &figures[CALLS]));
	side_add_times(side, reading, measure_of("time", &figures[TIME]),
		       (struct time_parts){ figures[RUNNING].total,
					    measure_of(NULL, &figures[BLOCKED]).value,
					    measure_of(NULL, &figures[PREEMPTED]).value,
					    figures[SUSPENDED].total, row->holds_spans });
	for (size_t i = 0; !rows->per_thread && i < NR_PERCENTILES; i++) {
		if (!isnan(row->percentiles[i]))
			side_add(side, reading,
				 (struct measure){ percentiles[i].name,
						   .value = row->percentiles[i] });
	}
	for (size_t i = 0; i < rows->counters.count; i++)
		side_add(side, reading,
			 measure_of(rows->counters.list[i], &figures[FIRST_COUNTER + i]));
}

static void take_line(struct walk *walk, struct reading *reading, const struct tally *part)
{
	const struct source_line *line = profile_line(part);

	if (line->path)
		side_add_spot(walk->side, reading,
			      (struct spot){ walk->event, line->outer->signature, line->outer->file,
					     line->path,
					     line->is_inlined ? line->function->name : NULL,
					     line->number, .period = (double)part->total.period });
}

static struct tally *own_stacks(struct walk *walk, const struct words *path)
{
	return tally_part(&side_region(walk->side, path)->stacks, walk->event);
}

static void take_samples(struct walk *walk, const struct words *path, const struct tally *region)
{
	struct reading *reading = reading_at(walk, path);

	side_add_samples(walk->side, reading,
			 (struct measure){ walk->event, (double)region->total.period,
					   .samples = (double)region->total.samples },
			 (double)profile_self(region).period);
	for (size_t i = 0; region->details && i < region->details->count; i++) {
		const struct tally *function = region->details->parts[i];
		char *file = profile_function_file(function);

		side_add_spot(walk->side, reading,
			      (struct spot){ walk->event, profile_function_signature(function),
					     file, .samples = (double)function->total.samples,
					     .period = (double)function->total.period });
		/* In a profile that was saved without its stacks, each function is one. */
		if (walk->side->with_stacks && !walk->profile->stacks.count)
			tally_add(tally_part(own_stacks(walk, path),
					     profile_function_signature(function)),
				  function->total.period);
		free(file);
	}
	for (size_t i = 0; region->lines && i < region->lines->count; i++)
		take_line(walk, reading, region->lines->parts[i]);
}

static void take_regions(struct walk *walk, size_t level, const struct tally *outer)
{
	for (size_t i = 0; i < outer->count; i++) {
		struct words path = path_to(walk, level, outer->parts[i]->name);

		take_samples(walk, &path, outer->parts[i]);
		take_regions(walk, level + 1, outer->parts[i]);
	}
}

static void take_frames(struct tally *outer, const struct stack *stack)
{
	struct tally *frame = tally_part(outer, stack->frame->signature);

	tally_add(frame, stack->total.period);
	for (size_t i = 0; i < stack->count; i++)
		take_frames(frame, stack->inner[i]);
}

/* path is that of the region which the stack stands for, or NULL. */
static void take_stacks(struct walk *walk, const struct stack *stack, size_t level,
			const struct words *path)
{
	for (size_t i = 0; path && i < stack->count; i++) {
		if (stack->inner[i]->frame->kind != FRAME_REGION)
			take_frames(own_stacks(walk, path), stack->inner[i]);
	}
	for (size_t i = 0; i < stack->count; i++) {
		if (stack->inner[i]->frame->kind == FRAME_REGION) {
			struct words inner = path_to(walk, level, stack->inner[i]->frame->name);

			take_stacks(walk, stack->inner[i], level + 1, &inner);
		}
	}
}

void side_take_profile(struct side *side, const struct profile *profile)
{
	const struct words whole = { (char *[]){ WHOLE_PROFILE, NULL }, 1 };
	size_t nr_rows = profile->rows ? profile->rows->nr_shown : 0;
	struct walk walk = { .side = side, .profile = profile };
	bool has_regions = nr_rows;

	for (size_t i = 0; i < nr_rows; i++)
		take_row(&walk, profile->rows->shown[i]);
	for (size_t i = 0; i < profile->events.count; i++)
		has_regions |= profile->events.parts[i]->count > 0;
	for (size_t i = 0; i < profile->events.count; i++) {
		walk.event = profile->events.parts[i]->name;
		if (has_regions)
			take_regions(&walk, 0, profile->events.parts[i]);
		else
			take_samples(&walk, &whole, profile->events.parts[i]);
	}
	for (size_t i = 0; i < profile->stacks.count; i++) {
		walk.event = profile->stacks.inner[i]->frame->name;
		if (!profile->stacks.inner[i]->is_wait)
			take_stacks(&walk, profile->stacks.inner[i], 0,
				    has_regions ? NULL : &whole);
	}
	side->lacks_calls |= profile->events.count && !nr_rows;
}

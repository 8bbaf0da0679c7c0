// SPDX-License-Identifier: MIT
/* Adds a file's samples up, by event, region and function. */
#include <stdlib.h>
#include <string.h>

#include <perfgate.h>

#include "report/profile.h"
#include "util/escape.h"
#include "util/util.h"

#define OTHER_PATHS "(other)"

static bool is_selected(const struct sample *sample, const struct selection *selection)
{
	if (selection->event && !equal(selection->event, sample->event))
		return false;
	for (size_t i = 0; i < selection->regions.count; i++) {
		const char *wanted = selection->regions.list[i];

		if (!sample->path.count && sample->labelled && equal(wanted, UNNAMED_REGION))
			return true;
		for (size_t level = 0; level < sample->path.count; level++) {
			if (!strncmp(wanted, sample->path.list[level], PERFGATE_MAX_NAME))
				return true;
		}
	}
	return !selection->regions.count;
}

static void add_function(struct tally *holder, const struct sample *sample)
{
	char *name = formatted("%s/%s", sample->files.list[0], sample->functions.list[0]);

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
	size_t size;
	char *stack;
	FILE *out = allocated(open_memstream(&stack, &size));

	if (sample->labelled && !sample->path.count)
		fputs("region:" UNNAMED_REGION ";", out);
	for (size_t level = 0; level < sample->path.count; level++) {
		fputs("region:", out);
		print_escaped(out, sample->path.list[level], ";");
		fputc(';', out);
	}
	for (size_t i = sample->functions.count; i--;) {
		print_escaped(out, sample->functions.list[i], ";");
		fputs(i ? ";" : "", out);
	}
	if (fclose(out))
		die("out of memory");
	tally_add(tally_part(tally_part(&profile->stacks, sample->event), stack), sample->period);
	free(stack);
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

/* Labels come from a file, so their depth is checked before anything recurses over it. */
static void note_names(struct profile *profile, const struct sample *sample)
{
	if (sample->path.count > PERFGATE_MAX_LEVELS)
		die("a sample's label has %zu levels, so the file is damaged. Record it again",
		    sample->path.count);
	profile->labelled |= sample->labelled;
	tally_add(tally_part(&profile->all_events, sample->event), 1);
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

void profile_read(struct profile *profile, const struct sample_source *source,
		  const struct selection *selection)
{
	samples_open(source);
	for (const struct sample *sample; (sample = samples_next());) {
		note_names(profile, sample);
		if (is_selected(sample, selection))
			add_sample(profile, sample, source->call_chains);
	}
	for (size_t i = 0; i < profile->events.count; i++)
		sort(profile->events.parts[i]);
	tally_sort(&profile->names);
	profile->lost = samples_lost();
}

void profile_free(struct profile *profile)
{
	tally_clear(&profile->events);
	tally_clear(&profile->stacks);
	tally_clear(&profile->names);
	tally_clear(&profile->all_events);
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

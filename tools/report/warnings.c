// SPDX-License-Identifier: MIT
/* What a report says about the labels that it was made from. */
#include <stdlib.h>

#include "report/warnings.h"
#include "util/escape.h"
#include "util/util.h"

static uint64_t count_unlabelled(const struct profile *profile)
{
	uint64_t count = 0;

	for (size_t i = 0; profile->labelled && i < profile->events.count; i++) {
		const struct tally *event = profile->events.parts[i];

		count += event->total.samples;
		for (size_t j = 0; j < event->count; j++)
			count -= event->parts[j]->total.samples;
	}
	return count;
}

/* A few may be a thread that keeps house. */
static uint64_t count_unfollowed(const struct profile *profile)
{
	uint64_t count = profile->unjoined.unfollowed, kept = 0;

	for (size_t i = 0; i < profile->all_events.count; i++)
		kept += profile->all_events.parts[i]->total.samples;
	return count * 4 >= kept ? count : 0;
}

/* For the warnings that a run can give too, which cannot count samples. */
static void raise_for_samples(struct warning **list, const char *id, uint64_t samples,
			      const char *detail)
{
	char *aside = formatted(" (%llu sample%s)", (unsigned long long)samples, plural(samples));

	if (samples)
		warning_raise(list, id, samples, aside, detail);
	free(aside);
}

static void raise_unfollowed(struct warning **list, uint64_t samples)
{
	char *who = formatted("other threads, with %llu sample%s,", (unsigned long long)samples,
			      plural(samples));

	if (samples)
		warning_raise(
			list, "unfollowed-threads", samples, who,
			"the thread that enabled the events had not created them",
			"To include them record with --scope=process; if that is intended, --scope=thread");
	free(who);
}

struct warning *profile_warnings(const struct profile *profile)
{
	char *changed = escaped(profile->changed.path ?: "", "");
	struct warning *list = NULL;

	if (profile->lost)
		warning_raise(&list, "lost-samples", profile->lost);
	raise_for_samples(&list, "deep-path", profile->flagged[0], NULL);
	raise_for_samples(&list, "long-name", profile->flagged[1], NULL);
	raise_for_samples(&list, "unreadable-name", profile->flagged[2], NULL);
	raise_for_samples(&list, "many-paths", profile->past_limit, "65,536");
	raise_for_samples(&list, "unlabelled", count_unlabelled(profile), NULL);
	if (profile->unjoined.unknown)
		warning_raise(&list, "lost-markers", profile->unjoined.unknown);
	raise_unfollowed(&list, count_unfollowed(profile));
	if (profile->changed.samples)
		warning_raise(&list, "changed-program", profile->changed.samples, changed);
	if (profile->timed && !profile->rows)
		warning_raise(&list, "lost-durations", profile->timed);
	warnings_load(&list, json_object_get(profile->run, "warnings"));
	free(changed);
	return list;
}

json_t *profile_warnings_json(const struct profile *profile)
{
	struct warning *list = profile_warnings(profile);
	json_t *array = warnings_json(list);

	warnings_free(list);
	return array;
}

void warnings_say(const json_t *stored)
{
	struct warning *list = NULL;

	warnings_load(&list, stored);
	warnings_print(list);
	warnings_free(list);
}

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

bool warnings_have(const json_t *warnings, const char *id)
{
	for (size_t i = 0; i < json_array_size(warnings); i++) {
		if (equal(text_member(json_array_get(warnings, i), "id"), id))
			return true;
	}
	return false;
}

json_t *profile_warnings_json(const struct profile *profile)
{
	char *changed = formatted(
		"lay in programs that have changed since the recording, such as '%s', and are under [unknown]. Record again, with build IDs and perf's cache of them left on",
		profile->changed.path ?: "");
	const struct {
		const char *id;
		uint64_t samples;
		const char *message;
	} rules[] = {
		{ "lost-samples", profile->lost,
		  "found perf's buffer full, so busy regions have too small a share. Record with a larger -m, or sample less often" },
		{ "deep-path", profile->flagged[0],
		  "lay more than 32 regions deep, and count for the 32nd. Mark fewer levels" },
		{ "long-name", profile->flagged[1],
		  "had a name that was cut to 127 bytes. Use shorter names" },
		{ "unreadable-name", profile->flagged[2],
		  "had a name that could not be read, shown as (unreadable). Keep each name readable until its pop" },
		{ "many-paths", profile->past_limit,
		  "had paths past the first 65,536, which share the row (other). Leave ids and numbers out of names, or pick a part with --region" },
		{ "unlabelled", count_unlabelled(profile),
		  "had no label, and are in no region's row. Record again, and see the warnings of that run" },
		{ "lost-markers", profile->unjoined.unknown,
		  "came while their thread's path was not known, and are under (unknown), whatever the gate was. Mark fewer regions a second, leave perfgate a free CPU, or use the module" },
		{ "unfollowed-threads", count_unfollowed(profile),
		  "of other threads were left out during a region, since the thread that opened the gate had not made them. To include them record with --scope=process; if that is intended, --scope=thread" },
		{ "changed-program", profile->changed.samples, changed },
		{ "lost-durations", profile->rows ? 0 : profile->timed,
		  "belonged to calls whose durations are not at the end of the file. Name the file itself, as perfgate record left it; if perfgate was killed, record again" },
	};
	json_t *list = json_array(), *of_run = json_object_get(profile->run, "warnings");

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		char *message = formatted("%llu sample%s %s", (unsigned long long)rules[i].samples,
					  plural(rules[i].samples), rules[i].message);

		if (rules[i].samples)
			put_element(list, warning_json(rules[i].id, message));
		free(message);
	}
	for (size_t i = 0; i < json_array_size(of_run); i++) {
		json_t *warning = json_array_get(of_run, i);

		if (!warnings_have(list, text_member(warning, "id")))
			put_element(list, json_incref(warning));
	}
	free(changed);
	return list;
}

void warnings_say(const json_t *warnings)
{
	for (size_t i = 0; i < json_array_size(warnings); i++) {
		char *message = escaped(text_member(json_array_get(warnings, i), "message"), "");

		say("warning: %s", message);
		free(message);
	}
}

// SPDX-License-Identifier: MIT
/* Where a CPU has several kinds of core, perf opens an event once for each. This makes them one again. */
#include <stdlib.h>
#include <string.h>

#include "report/hybrid.h"
#include "util/numbering.h"
#include "util/util.h"

static const char *const core_pmus[] = { "cpu_core/", "cpu_atom/", "cpu_lowpower/",
					 "armv8_",    "armv9_",	   "apple_" };

/* For each event that has been met, the name that it goes by. */
static struct numbering events;
static struct words names;
static struct words split; /* plain names */

static bool is_of_core_pmu(const char *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(core_pmus); i++) {
		if (starts_with(event, core_pmus[i]))
			return strchr(event, '/') != strrchr(event, '/');
	}
	return false;
}

/* perf's versions put modifiers in either place: PMU/NAME:u/ or PMU/NAME/u. */
char *hybrid_plain_name(const char *event)
{
	const char *inside, *end, *terms;
	int length;

	if (!is_of_core_pmu(event))
		return NULL;
	inside = strchr(event, '/') + 1;
	end = strrchr(event, '/');
	length = (int)strcspn(inside, ",=/");
	terms = inside + length;
	if (*terms == '=')
		return formatted("cpu/%s", inside);
	if (*terms == ',')
		return formatted("%.*s/%s", length, inside, terms + 1);
	/* cycles:u/ is followed by nothing, and cycles/ by the modifiers, if any. */
	return formatted("%.*s%s%s", length, inside,
			 end[1] && end[1] != ':' && !memchr(inside, ':', length) ? ":" : "",
			 end + 1);
}

static bool has_other_kind(const struct words *recorded, const char *event, const char *plain)
{
	bool found = false;

	for (size_t i = 0; !found && i < recorded->count; i++) {
		char *other = hybrid_plain_name(recorded->list[i]);

		found = other && equal(other, plain) &&
			strncmp(recorded->list[i], event, strcspn(event, "/") + 1) != 0;
		free(other);
	}
	return found;
}

/* An event that was recorded on one kind alone keeps the name that says so. */
static size_t add_event(const char *event, const struct words *recorded)
{
	size_t number = number_of(&events, event);

	if (number == names.count) {
		char *plain = hybrid_plain_name(event);
		bool joins = plain && !words_have(&split, plain) &&
			     (!recorded || has_other_kind(recorded, event, plain));

		words_add(&names, joins ? plain : event);
		free(plain);
	}
	return number;
}

void hybrid_begin(const struct words *recorded, const struct words *chosen)
{
	for (size_t i = 0; chosen && i < chosen->count; i++) {
		char *plain = hybrid_plain_name(chosen->list[i]);

		if (plain)
			words_add(&split, plain);
		free(plain);
	}
	for (size_t i = 0; i < recorded->count; i++)
		add_event(recorded->list[i], recorded);
}

const char *hybrid_event(const char *event)
{
	size_t number;

	if (!is_of_core_pmu(event))
		return event;
	number = add_event(event, NULL);
	return names.list[number];
}

void hybrid_end(void)
{
	numbering_free(&events);
	events = (struct numbering){ 0 };
	words_free(&names);
	words_free(&split);
}

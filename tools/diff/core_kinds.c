// SPDX-License-Identifier: MIT
/* A saved profile can have an event once for each kind of core. This adds those up. */
#include "diff/core_kinds.h"
#include "report/hybrid.h"
#include "util/json.h"
#include "util/util.h"

/* Numbers add up, and lists of functions follow each other. */
static json_t *sum_of(json_t *one, json_t *other)
{
	const char *key;
	json_t *value;

	if (json_is_number(one) && json_is_number(other))
		return json_real(json_number_value(one) + json_number_value(other));
	json_array_extend(one, other);
	json_object_foreach(other, key, value) {
		if (json_object_get(one, key))
			put_member(one, key, sum_of(json_object_get(one, key), value));
	}
	return json_incref(one ?: other);
}

static void join_member(json_t *object, const char *key)
{
	json_t *split = json_object_get(object, key), *joined, *value;
	const char *event;

	if (!split)
		return;
	joined = json_object();
	json_object_foreach(split, event, value) {
		const char *name = hybrid_event(event);

		put_member(joined, name, sum_of(json_object_get(joined, name), value));
	}
	put_member(object, key, joined);
}

void core_kinds_join(json_t *report, const struct words *chosen)
{
	static const char *const by_event[] = { "samples", "period", "functions" };
	struct words events = { 0 };
	const char *event;
	json_t *item;
	size_t i;

	json_object_foreach(json_object_get(report, "events"), event, item)
		words_add(&events, event);
	hybrid_begin(&events, chosen);
	join_member(report, "events");
	json_array_foreach(json_object_get(report, "by_region"), i, item) {
		for (size_t j = 0; j < ARRAY_SIZE(by_event); j++)
			join_member(item, by_event[j]);
	}
	hybrid_end();
	words_free(&events);
}

// SPDX-License-Identifier: MIT
/* What a file of --save-slower-than says of the calls that it was saved for. */
#include "report/saved_calls.h"
#include "util/containers.h"

static json_t *saved_member(const struct profile *profile, const char *key)
{
	return json_object_get(json_object_get(profile->run, "saved"), key);
}

bool saved_by_flight_recorder(const struct profile *profile)
{
	return json_object_get(profile->run, "saved");
}

bool saved_without_waits_option(const struct profile *profile)
{
	json_t *word;
	size_t i;

	json_array_foreach(json_object_get(profile->run, "invocation"), i, word) {
		if (starts_with(json_string_value(word) ?: "", "--waits"))
			return false;
	}
	return saved_by_flight_recorder(profile);
}

size_t saved_path(const struct profile *profile, const char *names[PERFGATE_MAX_LEVELS])
{
	json_t *path = saved_member(profile, "path");
	size_t count = 0;

	names[0] = UNNAMED_REGION;
	for (; count < PERFGATE_MAX_LEVELS && json_is_string(json_array_get(path, count)); count++)
		names[count] = json_string_value(json_array_get(path, count));
	return count ?: json_is_array(path);
}

bool saved_is_open(const struct profile *profile, const struct perfgate_call *call)
{
	json_t *open;
	size_t i;

	json_array_foreach(saved_member(profile, "open"), i, open) {
		if (json_integer_value(json_object_get(open, "tid")) == call->tid &&
		    (uint64_t)json_integer_value(json_object_get(open, "start_ns")) ==
			    call->start_ns)
			return true;
	}
	return false;
}

static uint64_t open_suspended_ns(const struct row *row)
{
	return row->now.settled.suspended_ns - row->now.spans.suspended_ns;
}

static const struct row *innermost_suspended(const struct row *row, uint64_t least_ns)
{
	for_each(inner, row->inner) {
		const struct row *found = innermost_suspended(*inner, least_ns);

		if (found)
			return found;
	}
	return row->now.settled.open && open_suspended_ns(row) >= least_ns ? row : NULL;
}

struct hung_span saved_hung_span(const struct profile *profile, const struct study *study)
{
	const char *names[PERFGATE_MAX_LEVELS];
	size_t levels = saved_path(profile, names);
	const struct row *row = levels ? rows_find(profile->rows, names, levels) : NULL;
	struct hung_span hung = { 0 };
	struct piece *record = &hung.call.record;

	if (!row || !row->now.settled.open || json_integer_value(saved_member(profile, "tid")) ||
	    study_level(study, names, levels) != levels - 1)
		return hung;
	record->path = pieces_path(names, levels);
	hung.count = record->path ? row->now.settled.open : 0;
	record->call =
		(struct perfgate_call){ json_integer_value(saved_member(profile, "start_ns")),
					row->now.settled.open_ns / row->now.settled.open, 0,
					PERFGATE_CALL_END };
	record->time_ns = record->call.start_ns + record->call.duration_ns;
	record->span.has_ended = true;
	record->span.suspended_ns = open_suspended_ns(row) / row->now.settled.open;
	levels = row_path(innermost_suspended(row, open_suspended_ns(row) / 2), names);
	hung.suspended_in = pieces_path(names, levels) ?: record->path;
	return hung;
}

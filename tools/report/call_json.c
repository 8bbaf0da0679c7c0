// SPDX-License-Identifier: MIT
/* One call, for programs and for the page. */
#include <math.h>

#include "report/call_output.h"
#include "report/function_names.h"
#include "report/waits.h"
#include "report/warnings.h"
#include "util/containers.h"

static json_t *time_json(double nanoseconds)
{
	return number_json(rint(nanoseconds));
}

static json_t *path_json(const struct piece_path *path, size_t first)
{
	json_t *list = json_array();

	for (size_t level = first; path && level < path->levels; level++)
		put_element(list, text_json(path->names[level]));
	return list;
}

static void add_function(json_t *object, const struct frame *function, uint64_t samples)
{
	put_member(object, "name", text_json(function_shown(function->signature)));
	put_member(object, "file", text_json(function->file));
	put_member(object, "samples", count_json(samples));
}

static void add_wakers(json_t *object, struct wakers wakers, size_t first)
{
	char *text;

	if (wakers.count <= first)
		return;
	wakers.count -= first;
	memmove(wakers.chain, wakers.chain + first, wakers.count * sizeof(*wakers.chain));
	text = wakers_text(wakers.chain, wakers.count);
	put_member(object, "wakers", wakers_json(&wakers));
	put_member(object, "wakers_text", text_json(text));
	free(text);
}

static void add_span(json_t *object, const struct piece *record)
{
	struct perfgate_note note = piece_note(record);

	if (record->span.has_ended)
		put_member(object, "suspended_ns", count_json(record->span.suspended_ns));
	if (*note.text)
		put_member(object, "note", text_json(note.text));
}

static json_t *candidates_json(unsigned int may_be)
{
	static const char *const names[] = { "blocked", "preempted", "running", "elsewhere" };
	json_t *list = json_array();

	for (size_t bit = 0; bit < ARRAY_SIZE(names); bit++) {
		if (may_be >> bit & 1)
			put_element(list, text_json(names[bit]));
	}
	return list;
}

static json_t *part_json(const struct one_call *call, const struct call_part *part)
{
	static const char *const kinds[] = {
		[PART_FUNCTION] = "function",	    [PART_BLOCKED] = "blocked",
		[PART_PREEMPTED] = "preempted",	    [PART_SUSPENDED] = "suspended",
		[PART_UNEXPLAINED] = "unexplained", [PART_REGION] = "region",
	};
	json_t *object = json_object();

	put_member(object, "kind", text_json(kinds[part->kind]));
	if (part->function)
		add_function(object, part->function, part->count);
	else if (part->count)
		put_member(object, "waits", count_json(part->count));
	if (part->kind == PART_BLOCKED)
		put_member(object, "stack", wait_stack_json(part->stack ?: ""));
	if (part->may_be)
		put_member(object, "may_be", candidates_json(part->may_be));
	put_member(object, "inside", path_json(part->path, call->timeline.record.path->levels));
	put_member(object, "ns", time_json(part->ns));
	put_member(object, "typical_ns",
		   call->has_typical ? time_json(part->typical_ns) : json_null());
	add_wakers(object, part->wakers, 0);
	hindrance_add_json(object, &part->hindrance, part->ns);
	if (part->meanwhile)
		put_member(object, "meanwhile",
			   text_json(function_shown(part->meanwhile->signature)));
	return object;
}

static json_t *step_json(const struct one_call *call, const struct call_step *step)
{
	const struct piece *piece = &step->piece;
	const struct piece_path *path = step->link ? NULL : piece->path;
	double usual_ns = step_usual_ns(call, step);
	json_t *object = json_object();

	put_member(object, "kind", text_json(step_kind_name(step->kind)));
	put_member(object, "tid", count_json(step->tid));
	put_member(object, "at_ns", json_integer(llrint(step->at_ns)));
	put_member(object, "duration_ns", time_json(step->ns));
	put_member(object, "inside",
		   path_json(path, step->is_outside ? 0 : call->timeline.record.path->levels));
	if (step->is_outside)
		put_member(object, "of_waker", json_true());
	if (step->kind == STEP_REGION) {
		put_member(object, "name", text_json(piece->path->names[piece->path->levels - 1]));
		add_span(object, piece);
	}
	if (!isnan(usual_ns))
		put_member(object, "typical_ns", time_json(usual_ns));
	if (step->kind == STEP_FUNCTION)
		add_function(object, piece->function, step->samples);
	if (step->kind == STEP_BLOCKED)
		put_member(object, "stack", wait_stack_json(step->link ? "" : piece->stack));
	add_wakers(object, piece_wakers(piece), step->link ? step->link - 1 : 0);
	return object;
}

static json_t *thread_json(const struct call_thread *thread)
{
	static const char *const roles[] = {
		[ROLE_OWN] = "own", [ROLE_HELPER] = "helper", [ROLE_WAKER] = "waker"
	};
	json_t *object = json_object();

	put_member(object, "tid", count_json(thread->tid));
	put_member(object, "comm", text_json(thread->comm));
	put_member(object, "role", text_json(roles[thread->role]));
	return object;
}

void worst_call_add_json(json_t *object, const struct one_call *call)
{
	if (!call)
		return;
	put_member(object, "recorded", json_boolean(call->ranked.record));
	put_member(object, "open", json_boolean(call->is_open));
	add_span(object, &call->timeline.record);
	put_member(object, "cause", call->has_cause ? part_json(call, &call->cause) : json_null());
}

static void add_standing(json_t *object, const struct one_call *call)
{
	const struct ranked_call *ranked = &call->ranked;
	const struct call_set *set = call->set;
	size_t bucket = ranking_bucket(set->ranking, ranked->rank);
	bool is_known = ranked->call.duration_ns;
	json_t *typical;

	put_member(object, "rank", count_json(ranked->rank));
	put_member(object, "last_rank", count_json(ranked->last_rank));
	put_member(object, "calls", count_json(set->ranking->calls));
	put_member(object, "duration_ns",
		   is_known ? count_json(ranked->call.duration_ns) : json_null());
	put_member(object, "tid", is_known ? count_json(ranked->call.tid) : json_null());
	put_member(object, "start_ns", is_known ? count_json(ranked->call.start_ns) : json_null());
	if (!is_known)
		put_member(object, "bucket_ns",
			   json_pack("[II]", (json_int_t)PERFGATE_BUCKET_START_NS(bucket),
				     (json_int_t)PERFGATE_BUCKET_START_NS(bucket + 1)));
	typical = put_member(object, "typical", call->has_typical ? json_object() : json_null());
	if (!call->has_typical)
		return;
	put_member(typical, "calls", count_json(set->typical_calls));
	put_member(typical, "mean_ns", time_json(set->typical_ns));
}

json_t *one_call_json(const struct one_call *call, size_t top)
{
	json_t *object = json_object(), *list;

	put_member(object, "path", path_json(call->timeline.record.path, 0));
	add_standing(object, call);
	worst_call_add_json(object, call);
	put_member(object, "samples", count_json(call->parts.samples));
	list = put_member(object, "causes", json_array());
	for_each(part, call->parts.parts) {
		if (call_part_is_among(&call->parts, part, top))
			put_element(list, part_json(call, part));
	}
	list = put_member(object, "threads", json_array());
	for_each(thread, call->timeline.threads)
		put_element(list, thread_json(thread));
	list = put_member(object, "steps", json_array());
	for_each(step, call->timeline.steps)
		put_element(list, step_json(call, step));
	put_member(object, "steps_left_out", count_json(call->timeline.left_out));
	return object;
}

void print_json_of_call(const struct one_call *call, size_t top)
{
	const struct call_set *set = call->set;
	json_t *report = json_object();

	put_member(report, "format", count_json(JSON_FORMAT));
	put_member(report, "version", text_json(perfgate_version()));
	put_member(report, "region", text_json(set->study->region));
	put_member(report, "event", text_json(set->study->event));
	put_member(report, "unfinished", count_json(set->study->unfinished));
	json_object_update_new(report, one_call_json(call, top));
	put_member(report, "warnings", profile_warnings_json(set->profile));
	print_and_free_json(stdout, report);
}

// SPDX-License-Identifier: MIT
/* Reads the calls that threads are in. A thread goes on meanwhile, and no level of it is trusted. */
#include <sys/param.h>

#include "recorder/boundary.h"
#include "recording/clock.h"
#include "recording/memory.h"
#include "recording/open_calls.h"
#include "recording/tasks.h"
#include "util/containers.h"

/* Until its next boundary, a forked child's levels have the calls that its parent has since left. */
static bool is_innermost(struct task *task, const struct path *path)
{
	return task_own_spot(task, LATEST).path == path ||
	       (path->levels && trail_path_at(SHARED_LOAD(task->trail->thread->place)) == path);
}

/* The call has its span, if it is in one. */
static void describe(struct task *task, struct path *path, uint64_t start_ns, struct open_call call,
		     open_call_visitor visit)
{
	struct path *levels[PERFGATE_MAX_LEVELS];

	call.pid = task->pid;
	call.tid = task->tid;
	call.start_ns = clock_to_monotonic(start_ns);
	call.levels = path->levels;
	call.wait_kind = task->waits.kind;
	call.span.origin_ns = call.span.origin_tid ? clock_to_monotonic(call.span.origin_ns) : 0;
	path_unfold(path, levels);
	for (size_t i = 0; i < path->levels; i++)
		call.names[i] = levels[i]->name;
	if (task->waits.since_ns >= start_ns && is_innermost(task, path))
		call.wait_ns = clock_to_monotonic(task->waits.since_ns);
	visit(&call);
}

/* A level is written as its call begins, so one whose time has not changed was read whole. */
static void visit_levels(struct task *task, uint64_t latest_ns, open_call_visitor visit)
{
	const struct thread *thread = task->trail->thread;
	const struct node *innermost = arena_at(arena, SHARED_LOAD(thread->place));
	bool measures = thread->names_measure && innermost->is_selected;
	const struct thread_spans *spans = arena_at(arena, thread->spans);
	struct open_call call = { 0 };
	size_t visits = 0;

	for (size_t i = 1; i <= MOST_LEVELS && i <= SHARED_LOAD(thread->depth); i++) {
		struct level level = thread->levels[i];

		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (level.start_ns > latest_ns || i > SHARED_LOAD(thread->depth) ||
		    level.start_ns != SHARED_LOAD(thread->levels[i].start_ns))
			return;
		if (level.is_entry)
			call.span = spans->entered[visits++ % MOST_ENTERED];
		call.is_span = level.is_entry && call.span.id && !(level.place & PLACE_INHERITED);
		if ((level.is_call || call.is_span) &&
		    (measures || boundary_counts(thread, &level)))
			describe(task, trail_path_at(level.place), level.start_ns, call, visit);
	}
}

void open_calls_visit(uint64_t age_ns, open_call_visitor visit)
{
	uint64_t latest_ns = tasks_now_ns - MIN(age_ns, tasks_now_ns);

	for_each(each, live_tasks) {
		struct task *task = *each;

		if (task->opened_ns && task->opened_ns <= latest_ns && !rules.selected.count)
			describe(task, empty_path, task->opened_ns, (struct open_call){ 0 }, visit);
		if (task->trail && !task->trail->is_summed && !task->trail->is_handed_on)
			visit_levels(task, latest_ns, visit);
	}
}

// SPDX-License-Identifier: GPL-2.0-only
/* A task's work: hands each thing that was put off to the part that does it. Task context. */
#include "core/review_queue.h"
#include "core/work.h"
#include "gate/census.h"
#include "gate/second_look.h"
#include "gate/ties.h"
#include "gate/watching.h"
#include "region/boundary.h"
#include "region/registry.h"
#include "tally/followers.h"
#include "tally/scheduler.h"
#include "tally/unended.h"
#include "tally/update.h"
#include "switch/kick.h"
#include "switch/own_copies.h"
#include "switch/switch.h"
#include "attach/adopt.h"
#include "attach/group.h"
#include "dispatch.h"
#include "span_calls.h"

/* Comes before the rest of a work, and returns what that has to do as well. */
static unsigned long follow_path(struct pg_task *t, unsigned long todo)
{
	bool changed = todo & (PG_TODO_INHERIT_PATH | PG_TODO_BOUNDARY);

	if (todo & PG_TODO_INHERIT_PATH)
		pg_registry_inherit(t);
	if (todo & PG_TODO_MARKER_CALL)
		changed |= pg_registry_marker_call(t);
	if (!changed && !(todo & (PG_TODO_FOLLOW | PG_TODO_TIES)))
		return 0;
	todo = pg_ties_review(t, todo);
	if (!changed && !(todo & PG_TODO_BOUNDARY))
		return todo;
	todo |= pg_boundary(t);
	pg_second_look_after_boundary(t);
	return todo;
}

static noinline void do_any(struct pg_task *t, unsigned long todo)
{
	bool match, match_first;

	if (todo & PG_TODO_PATHS)
		todo |= follow_path(t, todo);
	if (todo & PG_TODO_REJOIN)
		pg_boundary_rejoin(t);
	if (pg_scheduler_is_heard() && (todo & (PG_TODO_PATHS | PG_TODO_TALLY | PG_TODO_MATCH)))
		todo |= pg_update_in_work(t, todo);
	if (todo & PG_TODO_SETTLE_SPANS)
		pg_unended_settle(t);
	if (todo & PG_TODO_SPAN_CALL)
		pg_span_call(t);
	if (todo & PG_TODO_TALLY_FOLLOWERS)
		pg_followers_interrupt(t);
	match = todo & (PG_TODO_MATCH | PG_TODO_RECHECK);
	/* Counters should see little of this work: they stop first on a close, and start last. */
	match_first = t->thread != PG_OPEN && !(todo & PG_TODO_OPENING);

	if (todo & PG_TODO_REVIEW)
		pg_group_review_queued(t);
	if (todo & PG_TODO_ADOPT)
		pg_adopt_returned_event(t);
	if (todo & PG_TODO_OWN_EVENTS)
		pg_switch_own_events(t->thread == PG_OPEN);
	if (todo & PG_TODO_REFILL)
		pg_pools_refill();
	if (match && match_first)
		pg_own_copies_match(t, todo);
	if ((todo & PG_TODO_KICKS) && match_first)
		pg_kick(t, todo);
	if ((todo & PG_TODO_SESSIONS) && match_first)
		pg_switch_sessions(t);
	if (todo & PG_TODO_FAMILY)
		pg_watch_family(t);
	if (todo & PG_TODO_CENSUS)
		pg_census_take_wanted(t);
	if ((todo & PG_TODO_KICKS) && !match_first)
		pg_kick(t, todo);
	if ((todo & PG_TODO_SESSIONS) && !match_first)
		pg_switch_sessions(t);
	if (match && !match_first)
		pg_own_copies_match(t, todo);
	if (todo & PG_TODO_START_CALLS)
		pg_update_start_calls(t);
}

static void run(struct callback_head *work)
{
	struct pg_task *t = container_of(work, struct pg_task, work);
	unsigned long todo = pg_work_begin(t);

	/* The usual work of a call while counting. */
	if ((todo & PG_TODO_ANY) == PG_TODO_MATCH && !pg_scheduler_is_heard())
		pg_own_copies_match(t, todo);
	else
		do_any(t, todo);
	pg_work_end(t);
}

void __init pg_dispatch_init(void)
{
	pg_work_init(run, pg_review_queue_clear);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * What paths do to a gate. A sample looks at the markers' blocks, and costs the program nothing.
 * Switched events and scope all must hear of each change, so for those the markers are told to notify.
 * Read in any context under RCU. Changed under pg_tasks_lock.
 */
#include "gate/names.h"
#include "gate/others.h"
#include "gate/scope_all.h"
#include "gate/second_look.h"
#include "gate/setting.h"
#include "gate/ties.h"
#include "gate/view.h"

bool pg_names_has_path(struct pg_session *session, struct pg_task *t)
{
	struct pg_marker *marker = pg_names_marker(session, t);

	if (session->settings.is_strict &&
	    (!marker || !pg_view_is_own(t) || !pg_marker_extent(marker).live))
		return pg_view_has_path(t) || pg_others_have(session, t);
	return marker && pg_marker_has_path(marker, session->settings.has_followers);
}

/*
 * Whether an unset gate lets a sample through, in a scope other than all. In scope process it looks
 * at each thread's block, unless there are so many that they have been told to notify.
 */
bool pg_names_admit_sample(struct pg_session *session, struct pg_task *t)
{
	struct pg_marker *marker;
	int left = PG_MARKERS_SEARCHED;

	if (pg_names_has_path(session, t))
		return true;
	if (!session->settings.per_process)
		return false;
	if (pg_is_crowded(t->process) && pg_watch_find(t, session))
		return READ_ONCE(t->process->inside);
	hlist_for_each_entry_rcu(marker, &t->process->markers, in_process) {
		if (!left--) {
			pg_count(session, missed);
			break;
		}
		if (pg_marker_has_path(marker, false))
			return true;
	}
	return false;
}

/* Call when a marker of the process may have gained or lost its path, or its owner. */
void pg_names_recount(struct pg_process *process, struct pg_marker *marker)
{
	bool inside = marker->owner && pg_marker_has_path(marker, false);

	lockdep_assert_held(&pg_tasks_lock);
	WRITE_ONCE(process->inside, process->inside + inside - marker->inside);
	marker->inside = inside;
}

/* Has each marker of a process notify of its outermost region, until it finds that nobody listens. */
void pg_names_listen_to(struct pg_process *process)
{
	struct pg_marker *marker;

	hlist_for_each_entry(marker, &process->markers, in_process) {
		pg_marker_raise_notify(marker, 1);
		pg_second_look_ask(marker);
		/* A marker that begins after this notifies, and one that has ended is seen. */
		smp_mb();
		pg_names_recount(process, marker);
	}
}

/* How many of a block's first slots the watch must hear of. Needs RCU. */
u32 pg_names_wanted_slots(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;
	struct pg_marker *marker;

	if (session->settings.one_gate || pg_watch_is_switched(watch)) {
		if (session->settings.nr_selected)
			return PERFGATE_MARKER_SLOTS;
	} else if (!session->settings.per_process || !pg_is_crowded(watch->task->process)) {
		return 0;
	}
	if (!pg_gate_is_left_to_names(session) && pg_gate_setting(session, watch->task) != PG_UNSET)
		return 0;
	/* Inherited slots can end beneath the task's own. */
	marker = session->settings.is_strict ? pg_task_marker(watch->task) : NULL;
	return 1 + (marker ? READ_ONCE(marker->inherited_slots) : 0);
}

/* Without the lock, for the current task in a scope with no shared gate. Returns whether it changed. */
bool pg_names_set_own_inside(struct pg_watch *watch, bool inside)
{
	if (inside == READ_ONCE(watch->inside))
		return false;
	WRITE_ONCE(watch->inside, inside);
	return true;
}

/* Returns what the watch's task has to do for a change. */
unsigned long pg_names_set_inside(struct pg_watch *watch, bool inside)
{
	struct pg_session *session = watch->session;
	unsigned long flags;

	lockdep_assert_held(&pg_tasks_lock);
	if (!pg_names_set_own_inside(watch, inside))
		return 0;
	if (session->settings.one_gate) {
		flags = pg_session_lock(session);
		pg_all_count_inside(session, inside ? 1 : -1);
		pg_session_unlock(session, flags);
	}
	return (pg_watch_is_switched(watch) ? PG_TODO_MATCH : 0) | (inside ? PG_TODO_OPENING : 0);
}

/* A session has begun to watch a task, or to switch its events. The task may be in a region. */
void pg_names_attach(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;
	u32 slots = pg_names_wanted_slots(watch);
	struct pg_task *t = watch->task;
	struct pg_marker *marker = pg_names_marker(session, t);

	pg_ties_attach(watch);
	if (!slots)
		return;
	if (session->settings.per_process && !session->settings.one_gate)
		pg_names_listen_to(t->process);
	if (!marker)
		return;
	pg_marker_raise_notify(marker, slots);
	pg_second_look_ask(marker);
	/* As in pg_names_listen_to(). */
	smp_mb();
	pg_names_recount(t->process, marker);
	if (!session->settings.nr_selected) {
		/* The marker's own boundary may be yet to come, and would then find no change. */
		if (pg_names_set_inside(watch, pg_names_has_path(session, t)) & PG_TODO_MATCH)
			pg_work_defer_to(t, PG_TODO_MATCH);
		return;
	}
	/* Only the task's own process can read the names. If it is asleep, they are read when it wakes. */
	pg_work_defer_to(t, PG_TODO_BOUNDARY);
	if (session->settings.any_process && !watch->why && pg_names_has_path(session, t))
		pg_count(session, unreadable_names);
}

/* A child process is inside its parent's regions from its fork, and not only once it runs. */
void pg_names_inherit(struct pg_watch *watch, struct pg_watch *from, bool thread)
{
	if (from->inside && (!thread || watch->session->settings.has_followers))
		pg_names_set_inside(watch, true);
}

void pg_names_meet(struct pg_session *session, struct pg_marker *marker)
{
	pg_names_note(session, PERFGATE_STATE_MET_NAMES);
	if (pg_marker_has_stray_pop(marker))
		pg_names_note(session, PERFGATE_STATE_STRAY_POP);
}

void pg_names_report(struct pg_session *session, struct perfgate_stats *out)
{
	struct pg_watch *watch;

	lockdep_assert_held(&pg_tasks_lock);
	list_for_each_entry(watch, &session->watches, in_session) {
		struct pg_marker *marker = pg_names_marker(session, watch->task);

		if (marker)
			pg_names_meet(session, marker);
	}
	out->state |= READ_ONCE(session->names_state);
}

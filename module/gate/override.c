// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gate state that belongs to one session. A trigger sets it, and it then hides the task's own gate
 * until the next call. In scope all it is the process's vote, which calls set too.
 * Runs in probes, tracepoints and interrupts, under RCU. Written under session->lock.
 */
#include "gate/override.h"
#include "gate/scope.h"
#include "gate/scope_all.h"
#include "gate/view.h"

/* A search among a task's makers runs with interrupts off, once for each member of a team. */
#define MAX_MAKERS 64

static u8 *slot(struct pg_watch *watch)
{
	return watch->shared ? &watch->shared->override : &watch->override;
}

/* A task that has not moved its gate in scope team has that of the nearest maker who has. */
enum pg_state pg_override_state(struct pg_session *session, struct pg_task *t)
{
	enum pg_state state = PG_UNSET;
	struct pg_watch *watch = NULL;
	struct pg_task *asker = t;
	int makers = 0;

	while (t && state == PG_UNSET) {
		bool follows = session->settings.ignores_calls || !pg_owns_gate(t);
		struct pg_task *maker = follows ? pg_task_maker(t) : NULL;

		if (makers++ > MAX_MAKERS) {
			pg_count(session, missed);
			break;
		}
		/* Pairs with pg_task_destroy(): a dying maker hands its state down before it goes. */
		smp_rmb();
		watch = pg_watch_find(t, session);
		if (watch)
			state = READ_ONCE(*slot(watch));
		else if (session->settings.ignores_calls)
			break;
		t = session->settings.has_followers ? maker : NULL;
	}
	if (state == PG_OPEN && session->settings.is_strict && pg_is_held(watch) &&
	    (watch->task != asker || pg_hold_is_inherited(watch)) &&
	    !pg_view_is_in_hold(asker, watch))
		return PG_CLOSED;
	return state;
}

/* The task's own, or its process's. */
enum pg_state pg_override_of(struct pg_watch *watch)
{
	return READ_ONCE(*slot(watch));
}

/* From now on, reading one of the session's gates looks for an override first. */
void pg_override_allow(struct pg_session *session, bool allow)
{
	assign_bit(PG_UNUSUAL_OVERRIDES, &session->unusual,
		   allow || session->settings.one_gate || session->settings.has_proxies ||
			   session->settings.ignores_calls);
	WRITE_ONCE(session->has_triggers, allow);
}

void pg_override_set(struct pg_watch *watch, enum pg_state state)
{
	enum pg_state old = *slot(watch);

	lockdep_assert_held(&watch->session->lock);
	WRITE_ONCE(*slot(watch), state);
	if (watch->session->settings.one_gate)
		pg_all_vote(watch->session, old, state);
}

/* What the current task has to do for the session's switched events to follow its override. */
unsigned long pg_override_follow_up(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;

	/*
	 * Pairs with pg_open_time_add_switched() and pg_all_begin_switch(): this sees an event that is
	 * being attached or switched, or they see the move.
	 */
	smp_mb();
	if (!READ_ONCE(session->nr_switched))
		return 0;
	if (session->settings.one_gate)
		return pg_all_follow_up(watch);
	return PG_TODO_MATCH | pg_scope_kicks_for_override(watch->task, &session->settings);
}

/* Returns what the task has to do for it, and in @was the override that it replaced. */
unsigned long pg_override_call(struct pg_watch *watch, enum pg_state state, enum pg_state *was)
{
	struct pg_session *session = watch->session;
	unsigned long flags = pg_session_lock(session);

	*was = *slot(watch);
	pg_override_set(watch, session->settings.one_gate ? state : PG_UNSET);
	pg_session_unlock(session, flags);
	return pg_override_follow_up(watch);
}

/* A process's vote ends with its last thread. Returns what the task has to do for that. */
unsigned long pg_override_exit(struct pg_watch *watch)
{
	enum pg_state was;

	if (watch->shared && pg_watch_leave_process(watch) && watch->session->settings.one_gate)
		return pg_override_call(watch, PG_UNSET, &was);
	return 0;
}

/* Those who follow a task's triggers keep its last state when its record goes. */
void pg_override_hand_down(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;
	struct pg_task *made;
	unsigned long flags;

	lockdep_assert_held(&pg_tasks_lock);
	if (!session->settings.has_followers || watch->override == PG_UNSET)
		return;
	flags = pg_session_lock(session);
	list_for_each_entry(made, &watch->task->made, in_maker) {
		struct pg_watch *heir = pg_watch_find(made, session);

		if (heir && heir->override == PG_UNSET &&
		    (session->settings.ignores_calls || !pg_owns_gate(made)))
			pg_override_set(heir, watch->override);
	}
	pg_session_unlock(session, flags);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * (other threads): those that have never marked and have no path, while their process has one. A sample
 * looks at the process. For counters, each such thread listens for changes, and keeps the answer.
 * Read in any context under RCU. Changed in the task's own work, under pg_tasks_lock.
 */
#include <linux/sched/clock.h>

#include "compat/rcu.h"
#include "gate/others.h"
#include "gate/setting.h"
#include "gate/view.h"

/* A process with more is taken to have a path, so that no work is lost from sight. */
#define THREADS_SEARCHED 256

static bool has_marked(struct pg_session *session, struct pg_task *t)
{
	struct pg_marker *marker = pg_task_marker(t);
	struct pg_watch *watch;

	if (pg_owns_marker(t, marker) && pg_marker_extent(marker).live)
		return true;
	watch = READ_ONCE(session->has_triggers) ? pg_watch_find(t, session) : NULL;
	return watch && (READ_ONCE(watch->held_ns) || READ_ONCE(watch->frames));
}

static bool is_in_function(struct pg_session *session, struct pg_task *t)
{
	struct pg_watch *holder = pg_view_holder(t, session);

	return holder && pg_view_is_in_hold(t, holder);
}

static bool has_thread_in_function(struct pg_session *session, struct pg_task *t,
				   struct pg_task *master)
{
	int left = THREADS_SEARCHED;
	struct task_struct *thread;

	pg_for_each_thread(t->task, thread) {
		struct pg_task *each = pg_task_find(thread);
		struct pg_watch *watch =
			each && each != master ? pg_watch_find(each, session) : NULL;

		if (!left-- || (watch && pg_is_held(watch) && pg_view_is_in_hold(each, watch)))
			return true;
	}
	return false;
}

/* Its master's path is left out, since it would have that itself. */
static bool process_has_path(struct pg_session *session, struct pg_task *t)
{
	struct pg_task *master = pg_view_master(t);
	int left = THREADS_SEARCHED;
	struct pg_marker *marker;

	hlist_for_each_entry_rcu(marker, &t->process->markers, in_process) {
		struct pg_task *owner = READ_ONCE(marker->owner);

		if (!left-- || (owner && owner != master && pg_view_has_path(owner)))
			return true;
	}
	return READ_ONCE(session->has_triggers) && has_thread_in_function(session, t, master);
}

/* As things are now. */
bool pg_others_include(struct pg_session *session, struct pg_task *t)
{
	return !READ_ONCE(t->exited) && !has_marked(session, t) && process_has_path(session, t) &&
	       !pg_view_has_path(t) &&
	       !(READ_ONCE(session->has_triggers) && is_in_function(session, t));
}

/* As the task last heard, and only where they are shown. */
bool pg_others_have(struct pg_session *session, struct pg_task *t)
{
	struct pg_watch *watch = pg_others_are_shown(session) ? pg_watch_find(t, session) : NULL;

	return watch && READ_ONCE(watch->others.is_among) && !has_marked(session, t);
}

/* Whether the work is shown as theirs, or is left out only because no region caused it. */
static bool matters(struct pg_session *session, struct pg_task *t, enum pg_state setting)
{
	if (setting == PG_OPEN)
		return pg_others_are_shown(session) || session->settings.nr_selected;
	return setting == PG_UNSET ||
	       (READ_ONCE(session->has_triggers) && !session->settings.ignores_triggers &&
		has_thread_in_function(session, t, t));
}

/* Counts it if it is theirs. Returns whether that opens an unset gate. */
bool pg_others_take_sample(struct pg_session *session, struct pg_task *t, enum pg_state setting)
{
	if (!pg_others_include(session, t) || !matters(session, t, setting))
		return false;
	pg_count(session, other_threads_samples);
	return setting == PG_UNSET && pg_others_are_shown(session);
}

bool pg_others_is_out_of_date(struct pg_task *t)
{
	struct pg_watch *watch;

	hlist_for_each_entry(watch, &t->watches, in_task) {
		if (pg_others_concern(watch) &&
		    watch->others.is_among != pg_others_include(watch->session, t))
			return true;
	}
	return false;
}

void pg_others_stop_listening(struct pg_task *t)
{
	lockdep_assert_held(&pg_tasks_lock);
	hlist_del_init(&t->ties.in_listeners);
}

/* The scheduler's own sum is brought up to date only at a tick or a switch. */
static void note(struct pg_watch *watch, bool is_among)
{
	unsigned long switches = current->nvcsw + current->nivcsw;
	u64 now = local_clock(), runtime = current->se.sum_exec_runtime;
	struct pg_others *others = &watch->others;
	s64 ran = switches == others->switches ? now - others->since : runtime - others->runtime;

	if (others->is_timed)
		pg_count_by(watch->session, other_threads_ns, max_t(s64, ran, 0));
	others->is_timed =
		is_among && pg_watch_is_switched(watch) &&
		matters(watch->session, watch->task, pg_gate_setting(watch->session, watch->task));
	others->since = now;
	others->runtime = runtime;
	others->switches = switches;
	WRITE_ONCE(others->is_among, is_among);
}

/* For the current task. Returns whether some answer has changed. */
bool pg_others_listen(struct pg_task *t)
{
	bool listens = false, changed = false;
	struct pg_watch *watch;

	pg_others_stop_listening(t);
	hlist_for_each_entry(watch, &t->watches, in_task)
		listens |= pg_others_concern(watch) && !t->exited && !has_marked(watch->session, t);
	if (listens)
		hlist_add_head(&t->ties.in_listeners, &t->process->listeners);
	/* Pairs with pg_others_are_listening(). */
	smp_mb();
	hlist_for_each_entry(watch, &t->watches, in_task) {
		bool is_among = pg_others_concern(watch) && pg_others_include(watch->session, t);

		if (!is_among && !watch->others.is_among)
			continue;
		changed |= is_among != watch->others.is_among;
		note(watch, is_among);
	}
	return changed;
}

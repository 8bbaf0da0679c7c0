// SPDX-License-Identifier: GPL-2.0-only
/*
 * How long a session's gates are open. It is kept only while there are switched events, since
 * without those no task reports every move. Runs in any context, under session->lock.
 */
#include <linux/sched/clock.h>

#include "gate/open_time.h"
#include "gate/state.h"

static void tick(struct pg_session *session)
{
	struct pg_open_time *time = &session->open_time;
	u64 now = max(ktime_get_mono_fast_ns(), time->last_change_ns);

	lockdep_assert_held(&session->lock);
	if (session->nr_switched && time->open_tasks) {
		time->open_ns += now - time->last_change_ns;
		time->task_open_ns += (now - time->last_change_ns) * time->open_tasks;
	}
	time->last_change_ns = now;
}

static void add_open_tasks(struct pg_session *session, int tasks)
{
	tick(session);
	session->open_time.open_tasks += tasks;
	session->open_time.seen_open |= tasks > 0;
}

/* For a session with one gate, which counts as one task. */
void pg_open_time_change(struct pg_session *session, int change)
{
	unsigned long flags = pg_session_lock(session);

	add_open_tasks(session, change);
	pg_session_unlock(session, flags);
}

/* Call once the session has lost its watches. */
void pg_open_time_reset(struct pg_session *session)
{
	session->open_time.open_tasks = 0;
}

/* Returns how many switched events the session has now. A full barrier. */
unsigned int pg_open_time_add_switched(struct pg_session *session, int events)
{
	unsigned long flags = pg_session_lock(session);

	lockdep_assert_held(&session->mutex);
	tick(session);
	WRITE_ONCE(session->nr_switched, session->nr_switched + events);
	pg_session_unlock(session, flags);
	/* Pairs with finish() in call.c: a call sees the event, or the caller of this sees the call. */
	smp_mb();
	return session->nr_switched;
}

/* Call after the task's gate may have moved. Needs RCU. */
void pg_open_time_update(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;
	unsigned long flags;
	bool open;

	if (session->settings.one_gate || !(READ_ONCE(watch->why) & PG_CARRIES))
		return;
	flags = pg_session_lock(session);
	open = !READ_ONCE(watch->task->exited) && pg_gate_is_open(session, watch->task) &&
	       pg_gate_is_selected(session, watch->task) &&
	       !(session->settings.has_followers && READ_ONCE(watch->task->dozing));
	if (open != watch->counted_open) {
		watch->counted_open = open;
		add_open_tasks(session, open ? 1 : -1);
	}
	pg_session_unlock(session, flags);
}

/*
 * Keeps the time that the current task spends awake and open. The scheduler's own sum is brought up
 * to date only at a tick or a sleep, so it serves only for a region that has slept.
 */
void pg_open_time_update_awake(struct pg_watch *watch)
{
	u64 runtime = current->se.sum_exec_runtime;
	s64 awake;

	if (watch->counted_open == !!watch->awake_since)
		return;
	if (watch->counted_open) {
		watch->awake_since = local_clock();
		watch->runtime_then = runtime;
		watch->sleeps_then = current->nvcsw;
		return;
	}
	awake = current->nvcsw == watch->sleeps_then ? local_clock() - watch->awake_since :
						       runtime - watch->runtime_then;
	watch->awake_since = 0;
	pg_count_by(watch->session, awake_open_ns, max_t(s64, awake, 0));
}

void pg_open_time_update_all(struct pg_session *session)
{
	struct pg_watch *watch;

	rcu_read_lock();
	raw_spin_lock_irq(&pg_tasks_lock);
	list_for_each_entry(watch, &session->watches, in_session)
		pg_open_time_update(watch);
	raw_spin_unlock_irq(&pg_tasks_lock);
	rcu_read_unlock();
}

/* Returns whether any task has been seen open. */
bool pg_open_time_report(struct pg_session *session, struct perfgate_stats *out)
{
	unsigned long flags = pg_session_lock(session);
	bool seen_open = session->open_time.seen_open;

	tick(session);
	out->open_ns = session->open_time.open_ns;
	out->task_open_ns = session->open_time.task_open_ns;
	pg_session_unlock(session, flags);
	/* Its events count whoever is awake. */
	if (session->settings.one_gate)
		out->awake_open_ns = out->task_open_ns;
	return seen_open;
}

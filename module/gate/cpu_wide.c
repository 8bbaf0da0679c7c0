// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sessions with CPU-wide events. Those can sample any task, so such a session hears the calls of
 * tasks that it has no watch on. Changed under session->mutex and pg_tasks_lock; read under RCU.
 */
#include "core/task.h"
#include "gate/cpu_wide.h"

LIST_HEAD(pg_cpu_wide_sessions);

static void add_session(struct pg_session *session)
{
	raw_spin_lock_irq(&pg_tasks_lock);
	if (list_empty(&session->in_cpu_wide))
		list_add_tail_rcu(&session->in_cpu_wide, &pg_cpu_wide_sessions);
	raw_spin_unlock_irq(&pg_tasks_lock);
}

void pg_cpu_wide_remove_session(struct pg_session *session)
{
	raw_spin_lock_irq(&pg_tasks_lock);
	if (!list_empty(&session->in_cpu_wide))
		list_del_rcu(&session->in_cpu_wide);
	raw_spin_unlock_irq(&pg_tasks_lock);
}

/* A CPU-wide event is changing its mode. */
void pg_cpu_wide_update(struct pg_event *weak, enum pg_mode old, enum pg_mode mode)
{
	struct pg_session *session = weak->session;

	WRITE_ONCE(session->nr_cpu_wide,
		   session->nr_cpu_wide + pg_mode_obeys(mode) - pg_mode_obeys(old));
	if (session->settings.one_gate)
		return;
	if (mode == PG_MODE_FILTER) {
		list_add_tail_rcu(&weak->in_cpu_wide, &session->cpu_wide_events);
		add_session(session);
	} else if (old == PG_MODE_FILTER) {
		list_del_rcu(&weak->in_cpu_wide);
	}
}

/* Whether a CPU-wide event of the session could sample the current task. Needs RCU. */
bool pg_cpu_wide_covers_current(struct pg_session *session)
{
	struct pg_event *weak;

	list_for_each_entry_rcu(weak, &session->cpu_wide_events, in_cpu_wide) {
		if (pg_current_in_cgroup(weak->cgroup))
			return true;
	}
	return false;
}

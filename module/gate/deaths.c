// SPDX-License-Identifier: GPL-2.0-only
/*
 * Notes how the processes that a profiler has attached to die, which it cannot learn by waiting.
 * Runs in a probe at the start of an exit, and takes pg_tasks_lock.
 */
#include "core/watch.h"
#include "gate/deaths.h"

/* Each thread of the process comes here. */
static void note(struct pg_session *session, u32 status)
{
	u32 pid = task_tgid_nr_ns(current, ns_of_pid(session->creator));
	struct perfgate_death *death = session->deaths;
	unsigned long flags;

	raw_spin_lock_irqsave(&pg_tasks_lock, flags);
	while (death < session->deaths + PERFGATE_MAX_DEATHS && death->pid && death->pid != pid)
		death++;
	if (pid && death < session->deaths + PERFGATE_MAX_DEATHS)
		*death = (struct perfgate_death){ pid, status };
	raw_spin_unlock_irqrestore(&pg_tasks_lock, flags);
}

/* @code is the wait status. Needs RCU. */
void pg_deaths_exit(long code)
{
	struct pg_task *t = code && pg_process_is_ending() ? pg_task_find(current) : NULL;
	struct pg_watch *watch;

	if (!t)
		return;
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		if ((READ_ONCE(watch->why) & PG_CARRIES) &&
		    current->group_leader->start_time < watch->session->created_ns)
			note(watch->session, code);
	}
}

void pg_deaths_report(struct pg_session *session, struct perfgate_stats *out)
{
	lockdep_assert_held(&pg_tasks_lock);
	memcpy(out->deaths, session->deaths, sizeof(session->deaths));
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes the other tasks behind a gate switch their copies before they run in user mode again.
 * Runs in the work of the task that moved, under pg_tasks_lock. It waits for interrupts, never for tasks.
 */
#include <linux/smp.h>

#include "compat/arch.h"
#include "gate/open_time.h"
#include "gate/scope.h"
#include "switch/kick.h"

static bool has_switched_copies(struct pg_task *t, unsigned int scope)
{
	struct pg_watch *watch;

	hlist_for_each_entry(watch, &t->watches, in_task) {
		if (watch->session->settings.scope == scope && pg_watch_is_switched(watch))
			return true;
	}
	return false;
}

/* One that is not running has nothing more to learn from further kicks, until it does run. */
static void queue_match(struct pg_task *t, bool may_doze, struct cpumask *cpus)
{
	int cpu;

	may_doze &= pg_running_cpu(t->task) < 0;
	/* A full barrier, paired with the scheduler's: a task not seen running sees its work. */
	pg_work_defer_to(t, PG_TODO_MATCH | (may_doze ? PG_TODO_REJOIN : 0));
	cpu = pg_running_cpu(t->task);
	if (cpu >= 0)
		__cpumask_set_cpu(cpu, cpus);
	else if (may_doze)
		pg_task_leave_awake(t, true);
}

static bool nudge(struct pg_task *t, unsigned int scope, struct cpumask *cpus)
{
	bool has_followers = pg_scope_describe(scope).has_followers;
	struct pg_watch *watch;

	if (!has_switched_copies(t, scope)) {
		if (has_followers)
			pg_task_leave_awake(t, false);
		return false;
	}
	if (t->task != current)
		queue_match(t, has_followers, cpus);
	hlist_for_each_entry(watch, &t->watches, in_task) {
		if (watch->session->settings.scope == scope && pg_watch_is_switched(watch))
			pg_open_time_update(watch);
	}
	return true;
}

/* Entering the kernel is all that is wanted of the interrupted task. */
static void interrupt(void *info)
{
}

void pg_kick(struct pg_task *t, unsigned long todo)
{
	struct cpumask *cpus = get_cpu_ptr(&pg_cpus_to_interrupt);
	u32 seen;

	cpumask_clear(cpus);
	rcu_read_lock();
	raw_spin_lock_irq(&pg_tasks_lock);
	seen = pg_scope_kick(t, todo, nudge, cpus);
	raw_spin_unlock_irq(&pg_tasks_lock);
	rcu_read_unlock();

	if (!cpumask_empty(cpus))
		smp_call_function_many(cpus, interrupt, NULL, true);
	put_cpu_ptr(&pg_cpus_to_interrupt);
	pg_scope_kicked(t, todo, seen);
}

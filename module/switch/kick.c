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

static DEFINE_PER_CPU(struct cpumask, cpus_to_interrupt);

static bool nudge(struct pg_task *t, unsigned int scope, struct cpumask *cpus)
{
	struct pg_watch *watch;
	bool switched = false;
	int cpu;

	hlist_for_each_entry(watch, &t->watches, in_task) {
		if (watch->session->settings.scope == scope && pg_watch_is_switched(watch)) {
			pg_open_time_update(watch);
			switched = true;
		}
	}
	if (switched && t->task != current) {
		/* A full barrier, paired with the scheduler's: a task not seen running sees its work. */
		pg_work_defer_to(t, PG_TODO_MATCH);
		cpu = pg_running_cpu(t->task);
		if (cpu >= 0)
			__cpumask_set_cpu(cpu, cpus);
	}
	return switched;
}

/* Entering the kernel is all that is wanted of the interrupted task. */
static void interrupt(void *info)
{
}

void pg_kick(struct pg_task *t, unsigned long todo)
{
	struct cpumask *cpus = get_cpu_ptr(&cpus_to_interrupt);
	u32 seen;

	cpumask_clear(cpus);
	rcu_read_lock();
	raw_spin_lock_irq(&pg_tasks_lock);
	seen = pg_scope_kick(t, todo, nudge, cpus);
	raw_spin_unlock_irq(&pg_tasks_lock);
	rcu_read_unlock();

	if (!cpumask_empty(cpus))
		smp_call_function_many(cpus, interrupt, NULL, true);
	put_cpu_ptr(&cpus_to_interrupt);
	pg_scope_kicked(t, todo, seen);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes the other tasks behind a gate switch their copies before they run in user mode again.
 * Runs in the mover's task work, under pg_tasks_lock. It waits for an interrupt, never for a task.
 */
#include <linux/smp.h>

#include "compat/arch.h"
#include "compat/rcu.h"
#include "kick.h"
#include "watch.h"
#include "work.h"

static DEFINE_PER_CPU(struct cpumask, cpus_to_interrupt);

/* Returns whether the task has switched copies in this scope. */
static bool nudge(struct pg_task *t, unsigned int scope, struct cpumask *cpus)
{
	struct pg_watch *watch;
	bool switched = false;
	int cpu;

	hlist_for_each_entry(watch, &t->watches, in_task) {
		if (watch->session->scope == scope && pg_watch_is_switched(watch)) {
			pg_watch_account(watch);
			switched = true;
		}
	}
	if (switched && t->task != current) {
		/* A full barrier: a task that is not seen running will see its work. */
		pg_work_defer_to(t, PG_TODO_MATCH);
		cpu = pg_running_cpu(t->task);
		if (cpu >= 0)
			__cpumask_set_cpu(cpu, cpus);
	}
	return switched;
}

static void nudge_team(struct pg_task *top, struct cpumask *cpus)
{
	bool switched = false;
	struct pg_task *t;

	for (t = top; t; t = pg_task_next_follower(t, top))
		switched |= nudge(t, PERFGATE_SCOPE_TEAM, cpus);
	WRITE_ONCE(top->team_switched, switched);
}

/* In a session that ignores calls, those who have called follow a trigger too. */
static void nudge_descendants(struct pg_task *top, struct cpumask *cpus)
{
	struct pg_task *t;

	for (t = top; t; t = pg_task_next_descendant(t, top))
		nudge(t, PERFGATE_SCOPE_TEAM, cpus);
}

static void nudge_process(struct pg_process *process, struct cpumask *cpus)
{
	struct task_struct *thread;
	bool switched = false;

	pg_for_each_thread(current, thread) {
		struct pg_task *t = pg_task_find(thread);

		if (t)
			switched |= nudge(t, PERFGATE_SCOPE_PROCESS, cpus);
	}
	WRITE_ONCE(process->switched, switched);
}

/* Entering the kernel is all that is wanted of the interrupted task. */
static void interrupt(void *info)
{
}

void pg_kick(struct pg_task *t, unsigned long todo)
{
	u32 process_gate = atomic_read(&t->process->gate);
	struct cpumask *cpus = get_cpu_ptr(&cpus_to_interrupt);

	cpumask_clear(cpus);
	rcu_read_lock();
	raw_spin_lock_irq(&pg_tasks_lock);
	if (todo & PG_TODO_KICK_TEAM)
		nudge_team(t, cpus);
	if (todo & PG_TODO_KICK_DESCENDANTS)
		nudge_descendants(t, cpus);
	if (todo & PG_TODO_KICK_PROCESS)
		nudge_process(t->process, cpus);
	raw_spin_unlock_irq(&pg_tasks_lock);
	rcu_read_unlock();

	if (!cpumask_empty(cpus))
		smp_call_function_many(cpus, interrupt, NULL, true);
	put_cpu_ptr(&cpus_to_interrupt);
	if (todo & PG_TODO_KICK_PROCESS)
		WRITE_ONCE(t->process->settled, process_gate);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps followers' ledgers on their leader's path. One that is on no CPU gains nothing, and catches up
 * when it gets one. So a boundary interrupts only those that are running, and never visits the others.
 * Runs under RCU with interrupts off, and under the ledger's lock where it is given one.
 */
#include <linux/smp.h>

#include "core/work.h"
#include "gate/others.h"
#include "gate/view.h"
#include "tally/followers.h"
#include "tally/leader.h"
#include "tally/ledger.h"

/* Only compared, and only while the CPU is in some session's mask. */
static DEFINE_PER_CPU(struct pg_process *, running_process);

/* With strict paths, only a worker has the whole of another's. Other threads are told when theirs changes. */
static struct pg_node *masters_node(struct pg_ledger *ledger, bool settled)
{
	struct pg_watch *watch = ledger->watch;
	struct pg_task *master = pg_view_master(watch->task);
	struct pg_watch *masters =
		master != watch->task ? pg_watch_find(master, watch->session) : NULL;
	struct pg_ledger *leader = masters ? pg_ledger_of(masters) : NULL;
	struct pg_node *node = leader ? READ_ONCE(leader->node) : NULL;

	if (!node || !READ_ONCE(leader->leads)) {
		if (node && node != ledger->node && !settled)
			pg_work_defer(watch->task, PG_TODO_TALLY);
		return NULL;
	}
	if (node->parent || !pg_others_have(watch->session, watch->task))
		return node;
	return pg_store_find(ledger->tallies, node, PERFGATE_OTHER_THREADS,
			     strlen(PERFGATE_OTHER_THREADS));
}

static struct pg_node *leaders_node(struct pg_ledger *ledger)
{
	bool known;
	struct pg_ledger *leader = pg_leader_of_path(ledger->watch, &known);

	/* A leader's ledger may just have been cleared for another thread. */
	return known ? (leader ? READ_ONCE(leader->node) : NULL) ?: ledger->tallies->root : NULL;
}

/* Returns false if no ledger has the path, which the follower can then read only in its own work. */
bool pg_followers_catch_up(struct pg_ledger *ledger, bool settled)
{
	struct pg_tallies *tallies = ledger->tallies;
	struct pg_node *node = ledger->watch->session->settings.is_strict ?
				       masters_node(ledger, settled) :
				       leaders_node(ledger);

	if (!node || (node == ledger->node && node == ledger->row->node))
		return node;
	pg_ledger_read_counters(ledger);
	pg_ledger_follow(ledger, node, settled);
	if (ledger->row->shared && (tallies->flags & PERFGATE_TALLIES_PER_THREAD) &&
	    !pg_store_is_starved(tallies) && !settled)
		pg_work_defer(ledger->watch->task, PG_TODO_TALLY);
	return true;
}

/* Its task is on this CPU, or is about to be. Call before it catches up. */
void pg_followers_arrive(struct pg_ledger *ledger)
{
	struct pg_watch *watch = ledger->watch;

	if (!watch->session->settings.has_followers || ledger->marker || ledger->exited ||
	    (watch->session->settings.is_strict && !READ_ONCE(watch->task->ties.is_worker)))
		return;
	this_cpu_write(running_process, watch->task->process);
	/* Pairs with is_running_one_of(). */
	smp_wmb();
	cpumask_set_cpu(smp_processor_id(), &ledger->tallies->followers);
	/* Pairs with pg_followers_may_run(): that sees this CPU, or this sees the leader's path. */
	smp_mb__after_atomic();
}

void pg_followers_depart(struct pg_ledger *ledger)
{
	struct cpumask *followers = &ledger->tallies->followers;

	if (cpumask_test_cpu(smp_processor_id(), followers))
		cpumask_clear_cpu(smp_processor_id(), followers);
}

static bool is_running_one_of(int cpu, struct pg_process *process)
{
	/* Pairs with pg_followers_arrive(). */
	smp_rmb();
	return cpu != smp_processor_id() && READ_ONCE(per_cpu(running_process, cpu)) == process;
}

/* For the current task, once its path has changed. */
bool pg_followers_may_run(struct pg_ledger *ledger)
{
	struct pg_task *t = ledger->watch->task;
	int cpu;

	/* Pairs with pg_followers_arrive(). */
	smp_mb();
	for_each_cpu(cpu, &ledger->tallies->followers) {
		if (is_running_one_of(cpu, t->process))
			return true;
	}
	return false;
}

static void on_interrupt(void *info)
{
	struct pg_watch *watch;
	struct pg_task *t;

	rcu_read_lock();
	t = pg_task_find(current);
	if (!t)
		goto unlock;
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_ledger *ledger = pg_ledger_of(watch);

		if (!ledger)
			continue;
		raw_spin_lock(&ledger->lock);
		if (!ledger->leads && !ledger->exited)
			pg_followers_catch_up(ledger, false);
		raw_spin_unlock(&ledger->lock);
	}
unlock:
	rcu_read_unlock();
}

/* In the current task's work. It waits for interrupts, never for tasks. */
void pg_followers_interrupt(struct pg_task *t)
{
	struct cpumask *cpus = get_cpu_ptr(&pg_cpus_to_interrupt);
	struct pg_watch *watch;
	int cpu;

	cpumask_clear(cpus);
	rcu_read_lock();
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_ledger *ledger = pg_ledger_of(watch);

		if (!ledger)
			continue;
		for_each_cpu(cpu, &ledger->tallies->followers) {
			if (is_running_one_of(cpu, t->process))
				__cpumask_set_cpu(cpu, cpus);
		}
	}
	rcu_read_unlock();
	smp_call_function_many(cpus, on_interrupt, NULL, true);
	put_cpu_ptr(&pg_cpus_to_interrupt);
}

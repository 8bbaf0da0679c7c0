// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gathers what a session needs to tell its profiler, and to warn of a misleading result.
 * Runs in any context. Hot counters are per CPU; struct pg_stats says what guards the others.
 */
#include <linux/pid_namespace.h>
#include <linux/sched/clock.h>

#include "compat/rcu.h"
#include "hooks.h"
#include "locks.h"
#include "stats.h"
#include "session.h"
#include "task.h"

/* Forks and calls that went unrecorded for lack of memory. */
static atomic64_t lost_tasks;

static u64 missed_by_module(void)
{
	return atomic64_read(&lost_tasks) + pg_hooks_missed();
}

int pg_stats_init(struct pg_stats *stats)
{
	stats->cpu = alloc_percpu_gfp(struct pg_cpu_stats, GFP_KERNEL_ACCOUNT);
	stats->missed_before = missed_by_module();
	stats->missed_locks_before = pg_locks_missed();
	return stats->cpu ? 0 : -ENOMEM;
}

void pg_stats_destroy(struct pg_stats *stats)
{
	free_percpu(stats->cpu);
}

void pg_stats_miss(struct pg_session *session)
{
	atomic64_inc(&session->stats.missed);
}

void pg_stats_lose_task(void)
{
	atomic64_inc(&lost_tasks);
}

/* A task without a record is in the middle of its fork, unless one has ever been lost. */
void pg_stats_meet_stranger(struct pg_session *session)
{
	if (atomic64_read(&lost_tasks))
		pg_stats_miss(session);
}

u64 pg_stats_missed(struct pg_session *session)
{
	return atomic64_read(&session->stats.missed) + missed_by_module() -
	       session->stats.missed_before;
}

void pg_stats_check_probes(struct pg_session *session)
{
	if (!pg_hooks_are_armed())
		session->stats.disarmed = true;
}

/* Needs RCU. */
void pg_stats_first_call(struct pg_session *session, bool idle)
{
	u64 utime = READ_ONCE(current->signal->utime);
	struct task_struct *thread;

	if (!test_and_clear_bit(PG_UNUSUAL_UNHEARD, &session->unusual))
		return;
	pg_for_each_thread(current, thread)
		utime += READ_ONCE(thread->utime);
	WRITE_ONCE(session->stats.before_first_call_ns, utime);
	WRITE_ONCE(session->stats.idle_first_call, idle);
}

static bool is_opener(struct pg_stats *stats, pid_t tgid)
{
	/* Pairs with pg_stats_name_opener(). */
	unsigned int i = smp_load_acquire(&stats->nr_openers);

	while (i--) {
		if (stats->opener_tgids[i] == tgid)
			return true;
	}
	return false;
}

/* Needs RCU. */
void pg_stats_name_opener(struct pg_session *session)
{
	struct pg_stats *stats = &session->stats;
	struct perfgate_opener opener = {};
	unsigned long flags;

	if (READ_ONCE(stats->more_openers) || is_opener(stats, current->tgid))
		return;
	opener.pid = task_tgid_nr_ns(current, ns_of_pid(session->creator));
	/* get_task_comm() may take a lock; a name that is torn by a rename does no harm. */
	strscpy_pad(opener.comm, current->group_leader->comm, sizeof(opener.comm));

	flags = pg_session_lock(session);
	if (stats->nr_openers == PERFGATE_MAX_OPENERS) {
		WRITE_ONCE(stats->more_openers, true);
	} else if (!is_opener(stats, current->tgid)) {
		stats->opener_tgids[stats->nr_openers] = current->tgid;
		stats->openers[stats->nr_openers] = opener;
		/* The search runs without the lock. */
		smp_store_release(&stats->nr_openers, stats->nr_openers + 1);
	}
	pg_session_unlock(session, flags);
}

u64 pg_stats_calls(struct pg_session *session)
{
	u64 calls = 0;
	int cpu;

	if (!pg_session_has_heard(session))
		return 0;
	for_each_possible_cpu(cpu)
		calls += READ_ONCE(per_cpu_ptr(session->stats.cpu, cpu)->calls);
	return calls;
}

/* Brings the time spent open up to date. Without switched events nobody reports every move. */
void pg_stats_tick(struct pg_session *session)
{
	struct pg_stats *stats = &session->stats;
	u64 now = max(ktime_get_mono_fast_ns(), stats->last_change_ns);

	lockdep_assert_held(&session->lock);
	if (session->nr_switched && stats->open_tasks) {
		stats->open_ns += now - stats->last_change_ns;
		stats->task_open_ns += (now - stats->last_change_ns) * stats->open_tasks;
	}
	stats->last_change_ns = now;
}

void pg_stats_count_open(struct pg_session *session, int tasks)
{
	pg_stats_tick(session);
	session->stats.open_tasks += tasks;
	session->stats.seen_open |= tasks > 0;
}

/* Returns how many switched events the session has now. A full barrier. */
unsigned int pg_stats_add_switched(struct pg_session *session, int events)
{
	unsigned long flags = pg_session_lock(session);

	lockdep_assert_held(&session->mutex);
	pg_stats_tick(session);
	WRITE_ONCE(session->nr_switched, session->nr_switched + events);
	pg_session_unlock(session, flags);
	/* Either a call sees the switched event, or the caller of this sees the call. */
	smp_mb();
	return session->nr_switched;
}

/* @start is from local_clock(), which can step back a little when a task changes CPU. */
void pg_stats_count_switch(struct pg_session *session, u64 start)
{
	this_cpu_add(session->stats.cpu->switch_ns, max_t(s64, local_clock() - start, 0));
}

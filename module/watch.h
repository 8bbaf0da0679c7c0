/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_WATCH_H
#define PG_WATCH_H

#include "pairing.h"
#include "session.h"
#include "task.h"

/* Why a session watches a task. */
#define PG_CARRIES BIT(0) /* the task has a copy of a weak event */
#define PG_THREADS_INHERIT BIT(1)
#define PG_PROCESSES_INHERIT BIT(2)
#define PG_BROAD BIT(3) /* the session hears the task and all that it makes, copy or not */

/* What the watches of one process share, in scopes process and all. Under session->lock. */
struct pg_shared {
	refcount_t refs;
	unsigned int live; /* threads that have not exited */
	unsigned int inside; /* threads that are inside a function with triggers */
	u8 moved;
	u64 counted; /* under pg_tasks_lock: the last count of open regions that met it */
};

/* Ties a session to a task whose calls it hears. */
struct pg_watch {
	struct hlist_node in_task;
	union {
		struct list_head in_session;
		struct rcu_head rcu;
	};
	struct pg_session *session;
	struct pg_task *task;
	struct pg_shared *shared;
	u8 why;
	bool dormant; /* the task is a profiler's child that waits to exec the program */

	/* Under session->lock. */
	u8 moved; /* the state that this session alone has for the task; see move.c */
	bool counted_open;

	/* Written by the task itself. */
	bool named; /* its process is among the session's openers */
	bool dirty; /* it moved the session's gate in scope all, and has yet to switch the events */
	unsigned long frame; /* the stack pointer at its outermost entry to a function, or 0 */
	u64 awake_since; /* when it last enabled its copies, or 0 */
	u64 runtime_then;
	unsigned long sleeps_then;
	struct pg_pairing pairing;

	struct pg_census_entry census;
};

static inline struct pg_watch *pg_watch_find(struct pg_task *t, struct pg_session *session)
{
	struct pg_watch *watch;

	hlist_for_each_entry_rcu(watch, &t->watches, in_task, lockdep_is_held(&pg_tasks_lock)) {
		if (watch->session == session)
			return watch;
	}
	return NULL;
}

/* Whether the task may have switched copies of this session's events. */
static inline bool pg_watch_is_switched(struct pg_watch *watch)
{
	return READ_ONCE(watch->session->nr_switched) && (READ_ONCE(watch->why) & PG_CARRIES);
}

/* Counts a call or a trigger's hit by the current task. Needs RCU. */
static __always_inline void pg_watch_count_move(struct pg_watch *watch, bool began_region)
{
	struct pg_cpu_stats __percpu *counts = watch->session->stats.cpu;

	this_cpu_inc(counts->calls);
	if (!began_region)
		return;
	this_cpu_inc(counts->regions);
	if (unlikely(!watch->named)) {
		pg_stats_name_opener(watch->session);
		watch->named = true;
	}
}

struct perf_event;

int pg_watch_copies(struct pg_session *session, struct perf_event *root, bool adopted);
int pg_watch_broadly(struct pg_session *session, bool everyone);
void pg_watch_family(struct pg_task *t);
void pg_watch_remove_all(struct pg_session *session);
void pg_watch_undo(struct pg_session *session);
void pg_watch_expect_fork(struct pg_task *maker, bool thread);
void pg_watch_inherit(struct pg_task *t, struct pg_task *maker, u64 clone_flags);
void pg_watch_bequeath(struct pg_task *t);
void pg_watch_free_all(struct pg_task *t);
void pg_watch_account(struct pg_watch *watch);
void pg_watch_time_awake(struct pg_watch *watch);
void pg_watch_account_all(struct pg_session *session);

#endif

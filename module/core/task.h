/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_TASK_H
#define PG_CORE_TASK_H

#include <linux/hashtable.h>
#include <linux/llist.h>
#include <linux/sched/signal.h>

#include "core/marker.h"
#include "core/pool.h"

enum pg_state {
	PG_UNSET,
	PG_OPEN,
	PG_CLOSED,
};

#define PG_STATE_MASK 3

struct pg_session;

struct pg_process {
	/* By core/task.c, under pg_tasks_lock. */
	unsigned int records; /* of its threads */
	u32 program; /* the same in processes that were forked from each other, until an exec */
	bool old_program; /* that exec was before the module was loaded */

	/* By gate/scope.h. */
	atomic_t gate; /* a state, with a count of its changes above PG_STATE_MASK */
	u32 settled; /* a value of gate that every thread has been told of */
	bool switched; /* some thread may have switched copies in scope process */

	/* By region/registry.c, under pg_tasks_lock. */
	struct hlist_head markers; /* those that live threads own; read under RCU */
	struct hlist_head spares; /* of threads that have exited, each with a reference */
	unsigned int nr_markers;

	/* By gate/names.c, under pg_tasks_lock. */
	unsigned int inside; /* markers with a path; kept up only while they notify */

	/* By gate/others.c, under pg_tasks_lock: threads that must hear whether it has a path. */
	struct hlist_head listeners;

	/* By attach/adopt.c, under pg_tasks_lock. Each holds a reference until the process exits. */
	struct pg_session *adopter; /* takes this process's events */
	struct pg_session *child_adopter; /* takes those of the processes that it starts */
	struct file *request; /* the adopter's file, if this process asked */
};

/*
 * The calls that a task was started in. A level's rank is the number of slots beneath it, counting those
 * of earlier programs. It is the same in a parent and its children, and an exec does not change it.
 */
struct pg_ties {
	struct pg_task __rcu *parent; /* which had a marker; NULL once that has left them all */
	struct hlist_node in_parent, in_listeners;
	struct hlist_head children;
	u32 state; /* of its block, when its children were last told */
	u8 held; /* the ranks that the parent is still in */
	u8 inherited; /* the ranks that it has not pushed itself */
	bool notifies; /* its marker does, of all slots that either of those covers */
	bool is_guarded; /* there are any such */
	bool is_thread; /* and has no marker of its own */
	bool is_worker, is_identified; /* of an OpenMP team */
};

/*
 * Every task has one, from its fork until the kernel frees it. All hang in a tree of who made whom.
 * A task owns a gate once it has called, or has nobody left to follow.
 */
struct pg_task {
	/* By core/task.c, under pg_tasks_lock. */
	struct hlist_node in_table;
	struct task_struct *task;
	struct pg_process *process;
	struct pg_task __rcu *gate_owner; /* itself, or the task that it follows */
	struct pg_task __rcu *maker; /* the nearest that is still there */
	struct list_head made; /* followers first, then those with gates of their own */
	struct list_head in_maker;
	struct hlist_head awake; /* in a gate's owner; see pg_task_join_awake() */
	struct hlist_node in_owners_awake;
	struct hlist_node in_markers_awake;
	bool dozing;
	bool has_followers;
	bool old; /* older than the module */
	bool exited;

	/* By gate/scope.h. */
	u8 team; /* in a gate's owner: the state of that gate */
	u8 thread;
	bool team_switched; /* the same: its team may have switched copies in scope team */

	/* Either keeps the task's calls off the quick path, which tests both at once. */
	union {
		struct {
			/* By gate/call.c. */
			bool uncalled;
			/* By switch/switch.c. */
			bool owns_switched; /* it has opened an event that is switched */
		};
		u16 unusual;
	};

	/* By gate/call.c. */
	u32 opens; /* how many of its calls were enables */

	/* By switch/own_copies.c. */
	bool switching; /* its enables and disables are the module's own */

	/* By switch/user_enable.c. */
	u64 exec_stamp; /* of the last exec that would have enabled a switched copy */

	/* By core/watch.c, under pg_tasks_lock. */
	struct hlist_head watches;

	/* By region/registry.c, under pg_tasks_lock. Both hold a reference. */
	struct pg_marker __rcu *marker; /* its own, or that of the thread whose path it follows */
	struct pg_marker *parents_marker; /* in a new process, until its first work */
	union pg_extent parents_extent;
	bool shares_memory; /* with that parent */

	/* By gate/ties.c, under pg_tasks_lock. */
	struct pg_ties ties;

	/* By core/work.c. */
	struct callback_head work; /* at the end, its RCU head */
	atomic_long_t todo;

	/* By core/review_queue.c. */
	struct llist_head review_queue;
};

#define PG_TASK_HASH_BITS 14

extern struct pg_pool pg_task_pool, pg_process_pool;
extern raw_spinlock_t pg_tasks_lock;
extern DECLARE_HASHTABLE(pg_tasks, PG_TASK_HASH_BITS);

/* Needs RCU or pg_tasks_lock, and is safe in NMI. NULL for idle tasks, and if memory ran out. */
static inline struct pg_task *pg_task_find(const struct task_struct *task)
{
	struct pg_task *t;

	hash_for_each_possible_rcu(pg_tasks, t, in_table, (unsigned long)task,
				   lockdep_is_held(&pg_tasks_lock)) {
		if (t->task == task)
			return t;
	}
	return NULL;
}

static inline struct pg_task *pg_gate_owner(const struct pg_task *t)
{
	return rcu_dereference_check(t->gate_owner, lockdep_is_held(&pg_tasks_lock));
}

static inline struct pg_task *pg_task_maker(const struct pg_task *t)
{
	return rcu_dereference_check(t->maker, lockdep_is_held(&pg_tasks_lock));
}

static inline struct pg_marker *pg_task_marker(const struct pg_task *t)
{
	return rcu_dereference_check(t->marker, lockdep_is_held(&pg_tasks_lock));
}

static inline bool pg_owns_marker(const struct pg_task *t, const struct pg_marker *marker)
{
	return marker && READ_ONCE(marker->owner) == t;
}

static inline bool pg_owns_gate(const struct pg_task *t)
{
	return rcu_access_pointer(t->gate_owner) == t;
}

struct pg_task *pg_task_next_follower(struct pg_task *t, struct pg_task *top);
struct pg_task *pg_task_next_descendant(struct pg_task *t, struct pg_task *top);
bool pg_task_may_be_below(struct pg_task *t, struct pg_task *top);
void pg_task_follow_marker(struct pg_task *t);
void pg_task_join_awake(struct pg_task *t);
void pg_task_leave_awake(struct pg_task *t, bool dozing);
void pg_task_own_gate(struct pg_task *t, enum pg_state state);
void pg_task_mark_exited(struct pg_task *t);
void pg_task_mark_old(struct pg_task *t, bool old);
void pg_task_exec(struct pg_task *t, bool old);
struct pg_task *pg_task_create(struct task_struct *task, struct pg_task *maker);
void pg_task_destroy(struct pg_task *t);
int pg_tasks_visit(int (*visit)(struct task_struct *task, void *data), void *data);
bool pg_tasks_any(bool (*test)(struct pg_task *t));

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TASK_H
#define PG_TASK_H

#include <linux/hashtable.h>
#include <linux/llist.h>
#include <linux/sched/signal.h>

enum pg_state {
	PG_UNSET,
	PG_OPEN,
	PG_CLOSED,
};

#define PG_STATE_MASK 3

struct pg_session;

struct pg_process {
	/* Under pg_tasks_lock, and cleared when the process exits. Each holds a reference. */
	struct pg_session *adopter; /* takes this process's events */
	struct pg_session *bequest; /* takes those of the processes that it starts */
	struct file *request; /* the adopter's file, if this process asked */

	unsigned int records; /* of its threads; under pg_tasks_lock */
	atomic_t gate; /* a state, with a count of its changes above PG_STATE_MASK */
	u32 settled; /* a value of gate that every thread has been told of */
	bool switched; /* some thread may have switched copies in scope process */
	u32 program; /* the same in processes that were forked from each other, until an exec */
};

/*
 * Every task has one, from its fork until the kernel frees it. A leader is a task that has called,
 * or that has nobody left to follow. All hang in a tree of who made whom.
 */
struct pg_task {
	struct hlist_node in_table;
	struct task_struct *task;
	struct pg_process *process;
	struct hlist_head watches;

	struct pg_task __rcu *leader; /* itself, for a leader */
	struct pg_task __rcu *maker; /* the nearest that is still there */
	struct list_head made; /* followers first, then leaders */
	struct list_head in_maker;

	struct callback_head work; /* at the end, its RCU head */
	atomic_long_t todo;
	struct llist_head touched; /* weak events for the work to look at */
	u64 exec_stamp; /* of the last exec that would have enabled a switched copy */

	u8 team; /* the gate of a leader and its followers */
	u8 thread;
	u32 opens; /* how many of its calls were enables */
	union {
		struct {
			bool uncalled;
			bool owns_switched; /* it has opened an event that is switched */
		};
		u16 unusual; /* either keeps its calls off the quick path */
	};
	bool old; /* older than the module */
	bool exited;
	bool has_followers;
	bool team_switched; /* a leader's team may have switched copies in scope team */
	bool switching; /* its enables and disables are the module's own */
};

#define PG_TASK_HASH_BITS 14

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

static inline struct pg_task *pg_task_leader(const struct pg_task *t)
{
	return rcu_dereference_check(t->leader, lockdep_is_held(&pg_tasks_lock));
}

static inline struct pg_task *pg_task_maker(const struct pg_task *t)
{
	return rcu_dereference_check(t->maker, lockdep_is_held(&pg_tasks_lock));
}

static inline bool pg_task_is_leader(const struct pg_task *t)
{
	return rcu_access_pointer(t->leader) == t;
}

struct pg_task *pg_task_create(struct task_struct *task, struct pg_task *maker);
void pg_task_destroy(struct pg_task *t);
void pg_task_lead(struct pg_task *t, enum pg_state state);
void pg_task_exec(struct pg_task *t);
struct pg_task *pg_task_next_follower(struct pg_task *t, struct pg_task *top);
struct pg_task *pg_task_next_descendant(struct pg_task *t, struct pg_task *top);

int pg_tasks_visit(int (*visit)(struct task_struct *task, void *data), void *data);
bool pg_tasks_any(bool (*test)(struct pg_task *t));

#endif

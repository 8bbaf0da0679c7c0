/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_EVENT_H
#define PG_EVENT_H

#include <linux/perf_event.h>

#include "session.h"
#include "task.h"

enum pg_mode {
	PG_MODE_NONE, /* a passive event, or one that is joining or leaving */
	PG_MODE_FILTER,
	PG_MODE_SWITCH,
	PG_MODE_RIDE, /* a sibling, which stops when its switched leader does */
	PG_MODE_TRIGGER,
	PG_MODE_UNGATED_CPU_WIDE,
	PG_MODE_UNGATED_BPF,
};

/* A weak event. It holds the perf file, so its root and every live task's copy stay alive. */
struct pg_event {
	struct hlist_node in_table;
	u64 id; /* the root's */
	struct pg_session *session;
	struct perf_event *root;
	u8 role;
	bool adopted;
	bool clock;
	u8 entry; /* enum pg_entry */

	/* Under session->mutex. */
	u8 mode;
	int cpu; /* where the root was last seen */
	struct file *file; /* NULL once it has left */
	struct list_head in_session;
	struct pg_event *leader;
	struct list_head in_group; /* a ring, which has the leader too */
	struct list_head in_wide;
	struct cgroup *cgroup;
	unsigned long target_key;
	u64 source_id; /* of the event that this sink serves */
	u8 sinks; /* the contexts for which it has one */
	bool was_split;

	/* The profiler's wish, while the event is switched; see wish.c. */
	bool switched;
	bool leaving; /* only the wish counts now */
	bool wish;
	bool limited; /* it is enabled for a number of overflows */
	bool on_exec;
	int modified; /* its attributes, since it was last reviewed */
	u64 disable_stamp;
	struct task_struct *driver; /* the task whose ioctl on it is the module's own */
	atomic_t switchers; /* tasks that are switching a copy, plus one while more may start */

	/* What tells a profiler's trial from a real event. */
	bool used;
	unsigned long birth;
	u64 calls_at_birth;

	unsigned long touched; /* bit 0: it is on some task's list */
	struct llist_node in_touched;
	refcount_t refs; /* for its memory */
	struct rcu_head rcu;
};

#define PG_EVENT_BUCKETS 16384

extern struct hlist_head pg_events[PG_EVENT_BUCKETS];

/* Needs RCU, and is safe in NMI. */
static inline struct pg_event *pg_event_by_id(u64 id)
{
	struct pg_event *weak;

	hlist_for_each_entry_rcu(weak, &pg_events[id % PG_EVENT_BUCKETS], in_table) {
		if (weak->id == id)
			return weak;
	}
	return NULL;
}

/* The weak event that a copy belongs to, or NULL. */
static inline struct pg_event *pg_event_find(struct perf_event *copy)
{
	return pg_event_by_id((copy->parent ?: copy)->id);
}

bool pg_event_is_weak(struct perf_event *copy);
struct pg_event *pg_event_find_in(struct pg_session *session, u64 id);

struct pg_event *pg_event_create(struct pg_session *session, struct file *file, u32 role,
				 bool adopted);
void pg_event_set_mode(struct pg_event *weak, enum pg_mode mode);
void pg_event_destroy(struct pg_event *weak);
void pg_event_put(struct pg_event *weak);
struct pg_session *pg_event_get_session(struct perf_event *root);

bool pg_event_is_closed(struct pg_event *weak);
bool pg_event_is_passive(struct perf_event *root);
bool pg_event_needs_switch(struct perf_event *root);
bool pg_event_has_outgrown_mode(struct pg_event *weak);

void pg_event_closing(struct file *file);
void pg_event_touch(struct pg_event *weak);
struct pg_event *pg_event_next_touched(struct pg_task *t);
void pg_event_forget_touched(struct pg_task *t);

#endif

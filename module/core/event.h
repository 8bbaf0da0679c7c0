/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_EVENT_H
#define PG_CORE_EVENT_H

#include "compat/perf.h"
#include "core/session.h"
#include "core/task.h"

enum pg_mode {
	PG_MODE_NONE, /* a passive event, or one that is joining or leaving */
	PG_MODE_FILTER,
	PG_MODE_SWITCH,
	PG_MODE_SIBLING, /* a sibling, which stops when its switched leader does */
	PG_MODE_TRIGGER,
	PG_MODE_UNGATED_CPU_WIDE,
	PG_MODE_UNGATED_BPF,
};

/* A weak event. It holds the perf file, so its root and every live task's copy stay alive. */
struct pg_event {
	/* By core/event.c. */
	struct hlist_node in_table;
	u64 id; /* the root's */
	struct pg_session *session;
	struct perf_event *root;
	struct cgroup *cgroup;
	struct file *file; /* NULL once it has left; under session->mutex */
	struct list_head in_session;
	u8 role;
	bool adopted;
	bool foreign; /* opened by another user than the session's */
	bool clock;
	bool used; /* this and the next two tell a profiler's trial from a real event */
	unsigned long birth;
	u64 calls_at_birth;
	refcount_t refs; /* for its memory */

	/* By attach/mode.c, under session->mutex. */
	u8 mode;

	/* By region/table.c. */
	u8 function; /* the number of its name in the session's table, or 0 */
	u32 note_offset; /* as in struct perfgate_probe */

	/* By tally/readings.c, under session->mutex. */
	u8 counter; /* its index in the session's tallies plus 1, or 0 */
	bool counts_itself;

	/* By sample/filter.c. */
	u8 entry; /* enum pg_entry */

	/* By sample/sink.c, under session->mutex. */
	u8 sinks; /* the contexts for which it has one */
	bool was_split;
	unsigned long target_key;
	u64 source_id; /* of the event that this sink serves */

	/* By attach/group.c, under session->mutex. */
	struct pg_event *leader;
	struct list_head in_group; /* a ring, which has the leader too */

	/* By gate/cpu_wide.c. */
	struct list_head in_cpu_wide;

	/* By switch/user_enable.c: what the profiler has asked for, while the event is switched. */
	bool switched;
	bool leaving; /* the gate no longer counts */
	bool user_enabled;
	bool limited; /* it is enabled for a number of overflows */
	bool on_exec;
	bool attr_decides; /* no enable or disable has been seen since its attributes changed */
	bool enable_held; /* by a refresh, while it is still filtered; under its ctx->mutex */
	int modified; /* its attributes, since it was last reviewed */
	atomic_t switchers; /* tasks that are switching a copy, plus one while more may start */
	u64 disable_stamp;

	/* By switch/switch.c, under session->mutex. */
	int cpu; /* where the root was last seen */
	struct task_struct *driver; /* the task whose ioctl on it is the module's own */
	struct llist_node in_own; /* with no lock: only the task that opened it uses this */

	/* By core/review_queue.c. */
	unsigned long queued; /* bit 0: it is in some task's queue */
	struct llist_node in_review_queue;

	struct rcu_head rcu;
};

#define PG_EVENT_BUCKETS 16384

extern const struct file_operations *pg_perf_fops;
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
	return pg_event_by_id(pg_id_of(pg_root_of(copy)));
}

static inline void pg_event_mark_used(struct pg_event *weak)
{
	WRITE_ONCE(weak->used, true);
}

/* enable_on_exec enables one copy, and those that are inherited from it afterwards. */
static __always_inline bool pg_is_user_enabled(struct pg_event *weak, struct pg_task *t)
{
	if (READ_ONCE(weak->limited) && !pg_overflows_left(weak->root))
		return false;
	return READ_ONCE(weak->user_enabled) ||
	       (t && READ_ONCE(weak->on_exec) &&
		READ_ONCE(t->exec_stamp) > READ_ONCE(weak->disable_stamp));
}

static inline bool pg_mode_obeys(enum pg_mode mode)
{
	return mode == PG_MODE_FILTER || mode == PG_MODE_SWITCH || mode == PG_MODE_SIBLING;
}

bool pg_event_is_weak(struct perf_event *copy);
struct pg_event *pg_event_find_in(struct pg_session *session, u64 id);
struct pg_event *pg_event_create(struct pg_session *session, struct file *file, u32 role,
				 bool adopted);
void pg_event_put(struct pg_event *weak);
void pg_event_destroy(struct pg_event *weak);
struct pg_session *pg_event_get_session(struct perf_event *root);
bool pg_event_is_closed(struct pg_event *weak);

#endif

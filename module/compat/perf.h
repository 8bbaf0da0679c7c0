/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The perf core's private structures. A root is the event behind a descriptor; its copies are
 * itself and all that tasks inherit from it, each in the context of one task.
 */
#ifndef PG_COMPAT_PERF_H
#define PG_COMPAT_PERF_H

#include <linux/cgroup.h>
#include <linux/magic.h>
#include <linux/perf_event.h>
#include <linux/trace_events.h>

#include "module/compat/features.h"

#define PG_TASK_TOMBSTONE ((struct task_struct *)-1L)

/* A task has an array of two contexts until 6.1, and a single one from 6.2. */
#define PG_NR_CTXS (sizeof_field(struct task_struct, perf_event_ctxp) / sizeof(void *))

static inline struct perf_event_context *pg_task_ctx(struct task_struct *task, int index)
{
	return READ_ONCE(((struct perf_event_context **)&task->perf_event_ctxp)[index]);
}

static inline struct perf_event *pg_next_copy(struct perf_event *root, struct perf_event *copy)
{
	lockdep_assert_held(&root->child_mutex);
	if (list_is_last(&copy->child_list, &root->child_list))
		return NULL;
	return list_next_entry(copy, child_list);
}

#define for_each_copy(copy, root) for (copy = (root); copy; copy = pg_next_copy(root, copy))

/* While this is held, no copy is added or freed, and no ioctl is under way on several. */
static inline void pg_lock_copies(struct perf_event *root)
{
	mutex_lock(&root->child_mutex);
}

static inline void pg_unlock_copies(struct perf_event *root)
{
	mutex_unlock(&root->child_mutex);
}

/* Needs RCU, or the context's mutex. */
#define pg_for_each_in_ctx(copy, ctx)                                  \
	list_for_each_entry_rcu(copy, &(ctx)->event_list, event_entry, \
				lockdep_is_held(&(ctx)->mutex))

static inline void pg_ctx_lock(struct perf_event_context *ctx)
{
	mutex_lock(&ctx->mutex);
}

static inline void pg_ctx_unlock(struct perf_event_context *ctx)
{
	mutex_unlock(&ctx->mutex);
}

/*
 * Waits for the ioctl that is under way on @root, of any kind, and keeps others out. The caller holds its
 * file. From 6.2 a root moves only between CPUs' contexts, which are static. Before, the one that it leaves
 * can be freed, and a module cannot drop the last reference to one. So there this never sleeps on the mutex
 * itself, but in a read, which takes the same one.
 */
static inline struct perf_event_context *pg_lock_ioctls(struct perf_event *root)
{
	struct perf_event_context *ctx;
	u64 enabled, running;

	might_sleep();
	while (PG_NR_CTXS == 1) {
		ctx = READ_ONCE(root->ctx);
		mutex_lock(&ctx->mutex);
		if (ctx == READ_ONCE(root->ctx))
			return ctx;
		mutex_unlock(&ctx->mutex);
	}
	for (;;) {
		rcu_read_lock();
		ctx = READ_ONCE(root->ctx);
		if (mutex_trylock(&ctx->mutex)) {
			if (ctx == READ_ONCE(root->ctx))
				break;
			mutex_unlock(&ctx->mutex);
		}
		rcu_read_unlock();
		cond_resched();
		perf_event_read_value(root, &enabled, &running);
	}
	rcu_read_unlock();
	return ctx;
}

/* The context can be freed as soon as another task has the mutex, while the unlock still looks at it. */
static inline void pg_unlock_ioctls(struct perf_event_context *ctx)
{
	rcu_read_lock();
	mutex_unlock(&ctx->mutex);
	rcu_read_unlock();
}

static inline int pg_ctx_nr_events(struct perf_event_context *ctx)
{
	return READ_ONCE(ctx->nr_events);
}

/* Calls @visit for each event that the current task has opened. */
static inline void pg_visit_own_events(void (*visit)(struct perf_event *root, void *data),
				       void *data)
{
	struct perf_event *root;

	mutex_lock(&current->perf_event_mutex);
	list_for_each_entry(root, &current->perf_event_list, owner_entry)
		visit(root, data);
	mutex_unlock(&current->perf_event_mutex);
}

static inline const struct perf_event_attr *pg_attr(struct perf_event *event)
{
	return &event->attr;
}

static inline u64 pg_id_of(struct perf_event *event)
{
	return event->id;
}

/* -1 for an event that follows a task to every CPU. */
static inline int pg_cpu_of(struct perf_event *event)
{
	return READ_ONCE(event->cpu);
}

/* The task that the event was opened on or inherited by, or NULL. */
static inline struct task_struct *pg_target_of(struct perf_event *event)
{
	return event->hw.target;
}

/* The task that opened it, or NULL. Following the result needs RCU. */
static inline struct task_struct *pg_owner_of(struct perf_event *root)
{
	return READ_ONCE(root->owner);
}

/* Following the result needs RCU. */
static inline struct perf_event_context *pg_ctx_of(struct perf_event *copy)
{
	return READ_ONCE(copy->ctx);
}

static inline int pg_nr_siblings(struct perf_event *leader)
{
	return READ_ONCE(leader->nr_siblings);
}

/* Of those that PERF_EVENT_IOC_REFRESH has granted. */
static inline int pg_overflows_left(struct perf_event *root)
{
	return atomic_read(&root->event_limit);
}

static inline bool pg_sends_sigio(struct perf_event *root)
{
	return READ_ONCE(root->fasync);
}

/* A kprobe or uprobe is one too. */
static inline bool pg_is_tracepoint(struct perf_event *event)
{
	return event->tp_event;
}

static inline bool pg_is_kprobe(struct perf_event *event)
{
	return event->tp_event && (event->tp_event->flags & TRACE_EVENT_FL_KPROBE);
}

static inline perf_overflow_handler_t pg_handler_of(struct perf_event *event)
{
	return READ_ONCE(event->overflow_handler);
}

/* Does nothing if the event has some other handler than @old. */
static inline void pg_replace_handler(struct perf_event *copy, perf_overflow_handler_t old,
				      perf_overflow_handler_t new)
{
	cmpxchg(&copy->overflow_handler, old, new);
}

/* For an overflow handler that has dropped its sample. */
static inline void pg_cancel_sigio(struct perf_event *copy)
{
	if (copy->pending_kill == POLL_IN)
		copy->pending_kill = 0;
}

static inline struct perf_event *pg_root_of(struct perf_event *copy)
{
	return copy->parent ?: copy;
}

static inline bool pg_is_task_bound(struct perf_event *event)
{
	return event->attach_state & PERF_ATTACH_TASK;
}

static inline bool pg_is_in_group(struct perf_event *event)
{
	return READ_ONCE(event->attach_state) & PERF_ATTACH_GROUP;
}

/* A CPU that goes offline drops its CPU-wide events, and comes back without them. */
static inline bool pg_is_unplugged(struct perf_event *event)
{
	return !pg_is_task_bound(event) && !pg_is_in_group(event);
}

/*
 * A sibling that hotplug dropped, or kept from being installed, can still point at its leader once
 * that is freed. Following the result needs RCU.
 */
static inline struct perf_event *pg_leader_of(struct perf_event *event)
{
	return pg_is_in_group(event) ? READ_ONCE(event->group_leader) : event;
}

/* Three flags arrived together, in 5.13. */
#ifdef PG_HAVE_ATTR_SIGTRAP
#define PG_NEWER_FLAG(event, flag) ((event)->attr.flag)
#else
#define PG_NEWER_FLAG(...) false
#endif

/*
 * A group is inherited whole, as its leader says, and a sibling becomes its own leader when that
 * one goes. So either of the two can let it through. Needs RCU.
 */
static inline bool pg_may_inherit_to_processes(struct perf_event *event)
{
	return event->attr.inherit && (!PG_NEWER_FLAG(event, inherit_thread) ||
				       !PG_NEWER_FLAG(pg_leader_of(event), inherit_thread));
}

static inline bool pg_is_removed_on_exec(struct perf_event *event)
{
	return PG_NEWER_FLAG(event, remove_on_exec);
}

static inline bool pg_sends_sigtrap(struct perf_event *event)
{
	return PG_NEWER_FLAG(event, sigtrap);
}

/* The task that a copy watches now; NULL if it is CPU-wide or the task has exited. Needs RCU. */
static inline struct task_struct *pg_copy_task(struct perf_event *copy)
{
	struct task_struct *task = READ_ONCE(READ_ONCE(copy->ctx)->task);

	return task == PG_TASK_TOMBSTONE ? NULL : task;
}

static inline bool pg_is_enabled(struct perf_event *copy)
{
	return READ_ONCE(copy->state) >= PERF_EVENT_STATE_INACTIVE;
}

/* Not the opposite of enabled: an event can also be in error, or dead. */
static inline bool pg_is_disabled(struct perf_event *copy)
{
	return READ_ONCE(copy->state) == PERF_EVENT_STATE_OFF;
}

/* The event behind a file, or NULL. perf's file operations are private, so go by the name. */
static inline struct perf_event *pg_file_event(struct file *file)
{
	struct dentry *dentry = file->f_path.dentry;

	if (dentry->d_sb->s_magic != ANON_INODE_FS_MAGIC || (file->f_mode & FMODE_PATH) ||
	    strcmp(dentry->d_name.name, "[perf_event]"))
		return NULL;
	return file->private_data;
}

/* Such an event measures nothing. It carries side-band records or a BPF program's output. */
static inline bool pg_is_dummy(struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_DUMMY ||
		event->attr.config == PERF_COUNT_SW_BPF_OUTPUT);
}

/*
 * In 6.12, enabling a sibling reschedules only its own PMU. If its group belongs to another
 * software PMU, it does not start before the next context switch.
 */
static inline bool pg_starts_only_with_leader(struct perf_event *sibling, struct perf_event *leader)
{
	return is_software_event(sibling) && sibling->pmu != leader->pmu;
}

/* cpu-clock and task-clock. Newer kernels give each a named PMU, and rewrite attr.type to match. */
static inline bool pg_is_timer(struct perf_event *event)
{
	const char *pmu = event->pmu->name ?: "";

	if (event->attr.type == PERF_TYPE_SOFTWARE)
		return event->attr.config <= PERF_COUNT_SW_TASK_CLOCK;
	return !strcmp(pmu, "cpu_clock") || !strcmp(pmu, "task_clock");
}

/* Whether every instruction adds to the count, those of a call included. */
static inline bool pg_is_clock(struct perf_event *event)
{
	return !is_software_event(event) || pg_is_timer(event);
}

static inline bool pg_is_uprobe(struct perf_event *event)
{
	return event->tp_event && (event->tp_event->flags & TRACE_EVENT_FL_UPROBE);
}

static inline bool pg_has_bpf(struct perf_event *event)
{
#ifdef CONFIG_BPF_SYSCALL
	return READ_ONCE(event->prog);
#else
	return false;
#endif
}

static inline bool pg_watches_its_owner(struct perf_event *root)
{
	struct task_struct *owner;
	bool same;

	rcu_read_lock();
	owner = READ_ONCE(root->owner);
	same = owner && pg_is_task_bound(root) && same_thread_group(owner, root->hw.target);
	rcu_read_unlock();
	return same;
}

#ifdef CONFIG_CGROUP_PERF
static inline struct cgroup *pg_event_cgroup(struct perf_event *event)
{
	return event->cgrp ? event->cgrp->css.cgroup : NULL;
}

/* Needs RCU. */
static inline bool pg_current_in_cgroup(struct cgroup *cgroup)
{
	return !cgroup || cgroup_is_descendant(task_cgroup(current, perf_event_cgrp_id), cgroup);
}

/*
 * A CPU keeps time for cgroups only while some event on a cgroup is enabled there, and the first such
 * event starts on a stale clock. perf scales counts by those times. True for any other event.
 */
static inline bool pg_cpu_times_cgroups(struct perf_event *root)
{
	return !root->cgrp || READ_ONCE(READ_ONCE(root->ctx)->nr_cgroups);
}

/* The clock of the cgroup that was running at that moment starts only when it next comes in. */
static inline bool pg_runs_untimed(struct perf_event *root)
{
	bool untimed = false;
#if defined(PG_HAVE_CTX_TIMEOFFSET) || defined(PG_HAVE_TIME_CTX)
	struct perf_event_context *ctx;

	if (!root->cgrp)
		return false;
	ctx = READ_ONCE(root->ctx);
	raw_spin_lock_irq(&ctx->lock);
	untimed = root->state == PERF_EVENT_STATE_ACTIVE && ctx == root->ctx &&
		  !per_cpu_ptr(root->cgrp->info, root->oncpu)->active;
	raw_spin_unlock_irq(&ctx->lock);
#endif
	return untimed;
}
#else
static inline struct cgroup *pg_event_cgroup(struct perf_event *event)
{
	return NULL;
}

static inline bool pg_current_in_cgroup(struct cgroup *cgroup)
{
	return true;
}

static inline bool pg_cpu_times_cgroups(struct perf_event *root)
{
	return true;
}

static inline bool pg_runs_untimed(struct perf_event *root)
{
	return false;
}
#endif

/* Keeps the scheduler from handing one of the caller's contexts to another task. */
static inline struct perf_event_context *pg_ctx_pin(int index)
{
	struct perf_event_context *ctx;

	local_irq_disable();
	ctx = pg_task_ctx(current, index);
	if (ctx) {
		raw_spin_lock(&ctx->lock);
		ctx->pin_count++;
		raw_spin_unlock(&ctx->lock);
	}
	local_irq_enable();
	return ctx;
}

static inline void pg_ctx_unpin(struct perf_event_context *ctx)
{
	raw_spin_lock_irq(&ctx->lock);
	ctx->pin_count--;
	raw_spin_unlock_irq(&ctx->lock);
}

/*
 * The scheduler swaps the contexts of two related tasks if their generation numbers say that they
 * are alike, and would swap the states of their copies too. After this no other context is alike.
 */
static inline void pg_ctx_set_apart(struct perf_event_context *ctx, u64 unique)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&ctx->lock, flags);
	ctx->generation++;
	ctx->parent_gen = BIT_ULL(63) | unique;
	raw_spin_unlock_irqrestore(&ctx->lock, flags);
}

/* A fork holds its parent's context from before it reads a copy until the new copy is listed. */
static inline bool pg_may_be_forking(struct perf_event *copy)
{
	bool locked;

	rcu_read_lock();
	locked = mutex_is_locked(&READ_ONCE(copy->ctx)->mutex);
	rcu_read_unlock();
	/* What the caller reads next must be no older than the lock's state. */
	smp_rmb();
	return locked;
}

/* Reads both at one instant: an exec turns the second into the first. */
static inline void pg_read_enablement(struct perf_event *copy, bool *enabled, bool *on_exec)
{
	struct perf_event_context *ctx;
	unsigned long flags;

	rcu_read_lock();
	ctx = READ_ONCE(copy->ctx);
	raw_spin_lock_irqsave(&ctx->lock, flags);
	*enabled = pg_is_enabled(copy) || copy->state == PERF_EVENT_STATE_ERROR;
	*on_exec = copy->attr.enable_on_exec;
	raw_spin_unlock_irqrestore(&ctx->lock, flags);
	rcu_read_unlock();
}

static inline void pg_cancel_enable_on_exec(struct perf_event *copy, struct perf_event_context *ctx)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&ctx->lock, flags);
	copy->attr.enable_on_exec = 0;
	raw_spin_unlock_irqrestore(&ctx->lock, flags);
}

/* The first half of an enable. A pinned event that has found no counter is in error until then. */
static inline void pg_clear_error(struct perf_event *copy)
{
	struct perf_event_context *ctx = copy->ctx;
	unsigned long flags;

	if (READ_ONCE(copy->state) != PERF_EVENT_STATE_ERROR)
		return;
	raw_spin_lock_irqsave(&ctx->lock, flags);
	if (copy->state == PERF_EVENT_STATE_ERROR &&
	    !((copy->event_caps & PERF_EV_CAP_SIBLING) && copy->group_leader == copy))
		copy->state = PERF_EVENT_STATE_OFF;
	raw_spin_unlock_irqrestore(&ctx->lock, flags);
}

/*
 * A sample can read the other members of its group. While the core schedules a group, a member can be
 * marked active and not yet have its hardware counter: it would take another's count for its own.
 */
static inline bool pg_sample_could_upset_group(struct perf_event *copy)
{
	return (copy->attr.sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_AUX)) &&
	       pg_nr_siblings(pg_leader_of(copy)) && raw_spin_is_locked(&pg_ctx_of(copy)->lock);
}

/* Enabling or disabling a dead event takes its context's lock, reads its state and returns. */
struct pg_dead_event {
	struct perf_event event;
	struct perf_event_context ctx;
};

static inline void pg_dead_event_init(struct pg_dead_event *dead)
{
	raw_spin_lock_init(&dead->ctx.lock);
	dead->ctx.task = PG_TASK_TOMBSTONE;
	dead->event.ctx = &dead->ctx;
	dead->event.group_leader = &dead->event;
	dead->event.state = PERF_EVENT_STATE_DEAD;
}

#endif

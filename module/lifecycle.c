// SPDX-License-Identifier: GPL-2.0-only
/*
 * What fork, exec and exit mean for each part of the module.
 * Runs in tracepoints and probes, under RCU, and takes pg_tasks_lock.
 */
#include "gate/census.h"
#include "gate/open_time.h"
#include "gate/ties.h"
#include "gate/trigger.h"
#include "gate/watching.h"
#include "region/frames.h"
#include "region/registry.h"
#include "tally/enrol.h"
#include "switch/user_enable.h"
#include "attach/adopt.h"
#include "lifecycle.h"

static bool old_tasks_found;

void pg_lifecycle_fork(struct task_struct *child, u64 clone_flags)
{
	struct pg_task *maker = pg_task_find(current);
	bool thread = clone_flags & CLONE_THREAD;
	unsigned long flags;
	struct pg_task *t;

	pg_trigger_keep_in_place(child);
	pg_pool_expect(&pg_task_pool, 1);
	if (!thread)
		pg_pool_expect(&pg_process_pool, 1);
	if (maker)
		pg_watch_expect_fork(maker, thread);

	raw_spin_lock_irqsave(&pg_tasks_lock, flags);
	maker = maker ?: pg_task_find(current);
	/* The search for old tasks will reach this child after its maker, and link the two. */
	if (!maker && !old_tasks_found)
		goto unlock;

	t = pg_task_find(child) ?: pg_task_create(child, maker);
	if (!t || !maker) {
		pg_count_lost_task();
		goto unlock;
	}
	if (!thread)
		pg_adopt_inherit(t->process, maker->process);
	pg_registry_fork(t, maker, clone_flags);
	if (!hlist_empty(&maker->watches))
		pg_watch_inherit(t, maker, clone_flags);
	if (!hlist_empty(&maker->watches) && !thread)
		pg_frames_fork(t, maker, clone_flags);
	if (!hlist_empty(&maker->watches))
		pg_enrol_fork(t, maker);
	pg_ties_fork(t, maker, clone_flags);
unlock:
	raw_spin_unlock_irqrestore(&pg_tasks_lock, flags);

	if (pg_pools_check() && maker)
		pg_work_defer(maker, PG_TODO_REFILL);
}

void pg_lifecycle_exec(void)
{
	struct pg_task *t = pg_task_find(current);
	unsigned long todo = 0;
	struct pg_watch *watch;

	if (!t)
		return;
	pg_task_exec(t, false);
	todo |= pg_registry_exec(t);
	todo |= pg_ties_exec(t);
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		pg_watch_start(watch);
		pg_frames_exec(watch);
		todo |= pg_trigger_exec(watch) | (READ_ONCE(watch->tallied) ? PG_TODO_TALLY : 0);
	}
	pg_work_defer(t, todo | pg_user_enable_exec(t));
}

void pg_lifecycle_exit(void)
{
	struct pg_task *t = pg_task_find(current);
	struct file *request = NULL;
	unsigned long todo = 0;
	struct pg_watch *watch;
	unsigned long flags;

	if (!t)
		return;
	raw_spin_lock_irqsave(&pg_tasks_lock, flags);
	pg_task_mark_exited(t);
	todo |= pg_registry_exit(t);
	todo |= pg_ties_exit(t);
	hlist_for_each_entry(watch, &t->watches, in_task) {
		todo |= pg_enrol_exit(watch);
		pg_pairing_exit(watch);
		todo |= pg_census_exit(watch);
		todo |= pg_trigger_exit(watch);
		todo |= pg_override_exit(watch);
		pg_open_time_update(watch);
		pg_open_time_update_awake(watch);
	}
	if (!atomic_read(&current->signal->live)) {
		pg_adopt_note_death();
		request = pg_adopt_end(t->process);
	}
	raw_spin_unlock_irqrestore(&pg_tasks_lock, flags);

	pg_work_defer_at_exit(t, todo);
	if (request)
		fput(request);
}

/* The record stays until now because CPU-wide events sample a task until its last instruction. */
void pg_lifecycle_free(struct task_struct *task)
{
	struct file *request = NULL;
	struct pg_watch *watch;
	unsigned long flags;
	struct pg_task *t;

	raw_spin_lock_irqsave(&pg_tasks_lock, flags);
	t = pg_task_find(task);
	if (t) {
		/* The thread that exited last, and would have done this, may have had no record. */
		if (t->process->records == 1)
			request = pg_adopt_end(t->process);
		hlist_for_each_entry(watch, &t->watches, in_task) {
			pg_override_hand_down(watch);
			pg_enrol_free(watch);
		}
		pg_ties_free(t);
		pg_registry_free(t);
		pg_task_destroy(t);
		pg_watch_free_all(t);
	}
	raw_spin_unlock_irqrestore(&pg_tasks_lock, flags);
	if (request)
		fput(request);
}

/* The kernel does not know who made a thread, so an old one counts as made by its main thread. */
static int add_old_task(struct task_struct *task, void *data)
{
	struct task_struct *parent = task->group_leader;
	struct pg_task *t;

	if (pg_task_find(task))
		return 0;
	if (thread_group_leader(task))
		parent = rcu_dereference(task->real_parent);

	t = pg_task_create(task, pg_task_find(parent) ?: pg_task_find(parent->group_leader));
	if (!t)
		return -ENOMEM;
	pg_task_mark_old(t, true);
	if (thread_group_leader(task))
		pg_task_exec(t, true);
	if (READ_ONCE(task->flags) & PF_EXITING)
		pg_task_mark_exited(t);
	return 0;
}

/* Call with the tracepoints in place, so that no task falls between the two. */
int pg_lifecycle_find_old_tasks(void)
{
	int err = pg_tasks_visit(add_old_task, NULL);

	raw_spin_lock_irq(&pg_tasks_lock);
	old_tasks_found = true;
	raw_spin_unlock_irq(&pg_tasks_lock);
	return err;
}

static bool forget(struct pg_task *t)
{
	/* A request holds its session's file, and so the module: there is none left. */
	pg_adopt_end(t->process);
	pg_ties_free(t);
	pg_registry_free(t);
	pg_task_destroy(t);
	return false;
}

/* Call once no probe, tracepoint or work can run. */
void pg_lifecycle_forget_tasks(void)
{
	pg_tasks_any(forget);
}

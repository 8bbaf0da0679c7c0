// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a task must do, with sleeping allowed, before it next runs in user mode. dispatch.c does it.
 * Queued from any context under RCU. Each task has one work, whose state is the word pg_task.todo.
 */
#include <linux/delay.h>

#include "compat/task_work.h"
#include "core/work.h"

#define QUEUED BIT(28)
#define ADDING BIT(29) /* another CPU has set QUEUED, and is adding the work to the list */

static void (*dispatch)(struct callback_head *work) __ro_after_init;
static void (*on_cancel)(struct pg_task *t) __ro_after_init;
static bool stopped;

DEFINE_PER_CPU(struct cpumask, pg_cpus_to_interrupt);

/* @run begins with pg_work_begin() and ends with pg_work_end(). @cancelled runs at unloading. */
void __init pg_work_init(void (*run)(struct callback_head *work),
			 void (*cancelled)(struct pg_task *t))
{
	dispatch = run;
	on_cancel = cancelled;
}

static bool add(struct pg_task *t, bool in_exit_hook)
{
	t->work.func = dispatch;
	if (pg_task_work_add(t->task, &t->work, in_exit_hook))
		return true;
	atomic_long_andnot(QUEUED, &t->todo);
	return false;
}

static bool defer(struct pg_task *t, unsigned long todo, bool in_exit_hook)
{
	if (!todo || READ_ONCE(stopped))
		return false;
	if (!(atomic_long_fetch_or(todo | QUEUED, &t->todo) & QUEUED))
		return add(t, in_exit_hook);
	/* Otherwise this task could reach user mode before its work is on the list. */
	return atomic_long_cond_read_acquire(&t->todo, !(VAL & ADDING)) & QUEUED;
}

/* For the current task, or the one that this CPU is switching to. Returns false if it is one that runs no more works. */
bool pg_work_defer(struct pg_task *t, unsigned long todo)
{
	return !t->exited && defer(t, todo, false);
}

void pg_work_defer_at_exit(struct pg_task *t, unsigned long todo)
{
	if (!(current->flags & PF_KTHREAD))
		defer(t, todo, true);
}

/* For another task. If that is in user mode, it notices only at its next interrupt. False if it may be gone. */
bool pg_work_defer_to(struct pg_task *t, unsigned long todo)
{
	long old = atomic_long_read(&t->todo);

	lockdep_assert_held(&pg_tasks_lock);
	if (t->exited || READ_ONCE(stopped))
		return false;
	while (!atomic_long_try_cmpxchg(&t->todo, &old,
					old | todo | (old & QUEUED ? 0 : QUEUED | ADDING)))
		;
	if (!(old & QUEUED)) {
		add(t, false);
		atomic_long_fetch_andnot(ADDING, &t->todo);
	}
	return true;
}

/* Adds to the task's next work without causing one. A full barrier. */
void pg_work_note(struct pg_task *t, unsigned long todo)
{
	atomic_long_fetch_or(todo, &t->todo);
}

bool pg_work_is_queued(struct pg_task *t)
{
	return atomic_long_read(&t->todo) & QUEUED;
}

bool pg_work_is_running(struct pg_task *t)
{
	return atomic_long_read_acquire(&t->todo) & PG_WORK_RUNNING;
}

/* Returns whether the task is still in the module's code, or about to be. */
static bool cancel(struct pg_task *t)
{
	if (pg_work_is_running(t))
		return true;
	if ((atomic_long_read(&t->todo) & QUEUED) && pg_task_work_cancel(t->task, &t->work)) {
		atomic_long_andnot(QUEUED, &t->todo);
		on_cancel(t);
	}
	return atomic_long_read_acquire(&t->todo) & (QUEUED | PG_WORK_RUNNING);
}

/*
 * A sleeping follower can keep its work for hours, so take it away. Call while the tracepoints are
 * in place: they are why a record's task is still there.
 */
void pg_work_stop(void)
{
	WRITE_ONCE(stopped, true);
	synchronize_rcu();
	while (pg_tasks_any(cancel))
		msleep(20);
}

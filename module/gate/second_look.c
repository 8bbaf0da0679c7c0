// SPDX-License-Identifier: GPL-2.0-only
/*
 * A push or pop that has already seen that nobody listens stays silent, and a second test would cost
 * every marker. So a thread that is newly told to notify looks at its own path again, at doubling
 * intervals, until it is found in a system call, which no marker makes before its stores.
 * Runs in task context and in a timer's interrupt, under pg_tasks_lock.
 */
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

#include "compat/hrtimer.h"
#include "core/work.h"
#include "gate/second_look.h"

/* The delays add up to 16 ms. Each starts at a look, so a thread with no CPU uses up none. */
#define FIRST_DELAY_NS (16 * NSEC_PER_USEC)

/* Call after a marker may have been told to notify of more. */
void pg_second_look_ask(struct pg_marker *marker)
{
	struct pg_task *owner = marker->owner;

	lockdep_assert_held(&pg_tasks_lock);
	if (marker->looks_left && owner && pg_work_defer_to(owner, PG_TODO_BOUNDARY))
		kick_process(owner->task);
}

static enum hrtimer_restart look_is_due(struct hrtimer *timer)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pg_tasks_lock, flags);
	pg_second_look_ask(container_of(timer, struct pg_marker, timer));
	raw_spin_unlock_irqrestore(&pg_tasks_lock, flags);
	return HRTIMER_NORESTART;
}

static void plan_next_look(struct pg_marker *marker)
{
	u64 delay = FIRST_DELAY_NS << (PG_SECOND_LOOKS - marker->looks_left);
	bool in_syscall = syscall_get_nr(current, task_pt_regs(current)) >= 0;

	if (!in_syscall && marker->has_timer && hrtimer_is_queued(&marker->timer))
		return;
	WRITE_ONCE(marker->looks_left, in_syscall ? 0 : marker->looks_left - 1);
	if (!marker->looks_left)
		return;
	if (!marker->has_timer)
		pg_hrtimer_setup(&marker->timer, look_is_due);
	marker->has_timer = true;
	hrtimer_start(&marker->timer, ns_to_ktime(delay), HRTIMER_MODE_REL_HARD);
}

/* In the current task's work. The boundary may itself have told the marker to notify. */
void pg_second_look_after_boundary(struct pg_task *t)
{
	struct pg_marker *marker;

	rcu_read_lock();
	marker = pg_task_marker(t);
	if (unlikely(marker && READ_ONCE(marker->looks_left))) {
		raw_spin_lock_irq(&pg_tasks_lock);
		if (marker->owner != t)
			pg_second_look_ask(marker);
		else if (marker->looks_left)
			plan_next_look(marker);
		raw_spin_unlock_irq(&pg_tasks_lock);
	}
	rcu_read_unlock();
}

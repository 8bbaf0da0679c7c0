// SPDX-License-Identifier: GPL-2.0-only
/*
 * A task's list of works, whose own functions upstream kernels do not export.
 * Adding is lock-free and safe in any context; removing needs the task's pi_lock.
 */
#include "task_work.h"

/*
 * An exiting task closes its list with a private marker, some time after it sets PF_EXITING and
 * passes the exit tracepoint. So a head that was read before either of those is not the marker.
 */
bool pg_task_work_add(struct task_struct *task, struct callback_head *work, bool in_exit_hook)
{
	struct callback_head *head;

	do {
		head = READ_ONCE(task->task_works);
		/* Pairs with the cmpxchg in task_work_run() that stores the marker. */
		smp_rmb();
		if (!in_exit_hook && (READ_ONCE(task->flags) & (PF_EXITING | PF_KTHREAD)))
			return false;
		work->next = head;
	} while (cmpxchg(&task->task_works, head, work) != head);

	set_tsk_thread_flag(task, TIF_NOTIFY_RESUME);
	return true;
}

/* Returns false if the work is not on the list: the task may have taken it off to run it. */
bool pg_task_work_cancel(struct task_struct *task, struct callback_head *work)
{
	struct callback_head **link = &task->task_works;
	struct callback_head *found;
	unsigned long flags;

	raw_spin_lock_irqsave(&task->pi_lock, flags);
	while ((found = READ_ONCE(*link))) {
		if (found != work)
			link = &found->next;
		else if (cmpxchg(link, work, work->next) == work)
			break;
	}
	raw_spin_unlock_irqrestore(&task->pi_lock, flags);
	return found;
}

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_COMPAT_TASK_WORK_H
#define PG_COMPAT_TASK_WORK_H

#include <linux/sched.h>

bool pg_task_work_add(struct task_struct *task, struct callback_head *work, bool in_exit_hook);
bool pg_task_work_cancel(struct task_struct *task, struct callback_head *work);

#endif

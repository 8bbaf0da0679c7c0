/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_LIFECYCLE_H
#define PG_LIFECYCLE_H

#include <linux/sched.h>

void pg_lifecycle_fork(struct task_struct *child, u64 clone_flags);
void pg_lifecycle_exec(void);
void pg_lifecycle_exit(void);
/* The record stays until now because CPU-wide events sample a task until its last instruction. */
void pg_lifecycle_free(struct task_struct *task);
/* Call with the tracepoints in place, so that no task falls between the two. */
int pg_lifecycle_find_old_tasks(void);
/* Call once no probe, tracepoint or work can run. */
void pg_lifecycle_forget_tasks(void);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_LIFECYCLE_H
#define PG_LIFECYCLE_H

#include <linux/sched.h>

void pg_lifecycle_fork(struct task_struct *child, u64 clone_flags);
void pg_lifecycle_exec(void);
void pg_lifecycle_exit(void);
void pg_lifecycle_free(struct task_struct *task);
int pg_lifecycle_find_old_tasks(void);
void pg_lifecycle_forget_tasks(void);

#endif

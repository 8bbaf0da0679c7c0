/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_LIFE_H
#define PG_LIFE_H

#include <linux/sched.h>

void pg_life_fork(struct task_struct *child, u64 clone_flags);
void pg_life_exec(void);
void pg_life_exit(void);
void pg_life_free(struct task_struct *task);

int pg_life_find_old_tasks(void);
void pg_life_forget_tasks(void);

#endif

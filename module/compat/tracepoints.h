/* SPDX-License-Identifier: GPL-2.0-only */
/* Tracepoint prototypes. Control-flow integrity needs a handler's type to match exactly. */
#ifndef PG_COMPAT_TRACEPOINTS_H
#define PG_COMPAT_TRACEPOINTS_H

#include <linux/mm_types.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>
#include <trace/events/timer.h>

#include "module/compat/features.h"

#ifdef PG_HAVE_CLONE_FLAGS_U64
#define PG_FORK_PARAMETERS void *data, struct task_struct *task, u64 flags
#else
#define PG_FORK_PARAMETERS void *data, struct task_struct *task, unsigned long flags
#endif

#ifdef PG_HAVE_EXIT_GROUP_DEAD
#define PG_EXIT_PARAMETERS void *data, struct task_struct *task, bool group_dead
#else
#define PG_EXIT_PARAMETERS void *data, struct task_struct *task
#endif

#ifdef PG_HAVE_SWITCH_PREV_STATE
#define PG_SWITCH_PARAMETERS                                                          \
	void *data, bool preempt, struct task_struct *prev, struct task_struct *next, \
		unsigned int state
#define pg_switch_blocks() (!preempt && state != TASK_RUNNING)
#else
#define PG_SWITCH_PARAMETERS \
	void *data, bool preempt, struct task_struct *prev, struct task_struct *next
#define pg_switch_blocks() (!preempt && task_state_index(prev))
#endif

#ifdef PG_HAVE_HRTIMER_NOW_VALUE
#define PG_HRTIMER_PARAMETERS void *data, struct hrtimer *timer, ktime_t now
#else
#define PG_HRTIMER_PARAMETERS void *data, struct hrtimer *timer, ktime_t *now
#endif

#endif

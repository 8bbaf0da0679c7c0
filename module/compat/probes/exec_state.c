// SPDX-License-Identifier: GPL-2.0-only
/* Newer kernels keep whether a task is dumpable apart from its memory. */
#include <linux/sched/exec_state.h>

static_assert(sizeof_field(struct task_exec_state, dumpable));

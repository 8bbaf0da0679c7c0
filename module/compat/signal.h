/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_COMPAT_SIGNAL_H
#define PG_COMPAT_SIGNAL_H

#include <linux/sched/signal.h>

#include "module/compat/features.h"

/* Whether a thread's exec is ending the others of the current process. On old kernels, a core dump too. */
static inline bool pg_exec_is_ending_threads(void)
{
#ifdef PG_HAVE_GROUP_EXEC_TASK
	return READ_ONCE(current->signal->group_exec_task);
#else
	return READ_ONCE(current->signal->group_exit_task);
#endif
}

#endif

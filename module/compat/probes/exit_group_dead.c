// SPDX-License-Identifier: GPL-2.0-only
/* From 6.16, the exit tracepoint has a second argument. */
#include <linux/mm_types.h>
#include <trace/events/sched.h>

static inline void probe(void (*handler)(void *data, struct task_struct *task, bool group_dead))
{
	check_trace_callback_type_sched_process_exit(handler);
}

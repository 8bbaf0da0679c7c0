// SPDX-License-Identifier: GPL-2.0-only
/* From 6.18, the fork tracepoint's flags are a u64. */
#include <trace/events/task.h>

static inline void probe(void (*handler)(void *data, struct task_struct *task, u64 flags))
{
	check_trace_callback_type_task_newtask(handler);
}

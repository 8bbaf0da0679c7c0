// SPDX-License-Identifier: GPL-2.0-only
/* From 5.18, the tracepoint of a context switch is given the state of the task that leaves. */
#include <linux/mm_types.h>
#include <trace/events/sched.h>

static inline void probe(void (*handler)(void *data, bool preempt, struct task_struct *prev,
					 struct task_struct *next, unsigned int prev_state))
{
	check_trace_callback_type_sched_switch(handler);
}

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_PERF_SCHEDULER_H
#define TOOLS_PERF_SCHEDULER_H

#include <stdint.h>

enum scheduler_tracepoint {
	TRACE_WAKING, /* in the waker */
	TRACE_WAKEUP, /* the task is in a run queue */
	TRACE_SWITCH,
	TRACE_HRTIMER_BEGINS,
	TRACE_HRTIMER_ENDS,
	TRACE_TIMER_BEGINS,
	TRACE_TIMER_ENDS,
	NR_SCHEDULER_TRACEPOINTS,
};

enum scheduler_field {
	FIELD_WAKING_TASK,
	FIELD_WOKEN_TASK,
	FIELD_WOKEN_CPU,
	FIELD_PREV_TASK,
	FIELD_PREV_COMM,
	FIELD_NEXT_TASK,
	FIELD_NEXT_COMM,
	NR_SCHEDULER_FIELDS,
};

struct scheduler_trace {
	uint64_t ids[NR_SCHEDULER_TRACEPOINTS];
	struct trace_field {
		unsigned int offset, size;
	} fields[NR_SCHEDULER_FIELDS];
};

/* NULL unless this user may read those tracepoints on every CPU, and so may profile every task. */
const struct scheduler_trace *scheduler_trace(void);

#endif

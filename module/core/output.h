/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_OUTPUT_H
#define PG_CORE_OUTPUT_H

#include "compat/perf.h"

/* The two handlers that the kernel gives a profiler's events, by attr.write_backward. */
extern perf_overflow_handler_t pg_output_handlers[2];

static inline perf_overflow_handler_t pg_output_handler(struct perf_event *event)
{
	return pg_output_handlers[pg_attr(event)->write_backward];
}

static inline void pg_output(struct perf_event *copy, struct perf_sample_data *data,
			     struct pt_regs *regs)
{
	pg_output_handler(copy)(copy, data, regs);
}

int pg_output_init(void);

#endif

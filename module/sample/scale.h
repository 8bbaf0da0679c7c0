/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SAMPLE_SCALE_H
#define PG_SAMPLE_SCALE_H

#include "core/event.h"

int pg_scale_event_init(struct perf_event *scale);
u64 pg_scale_period(struct pg_event *weak, struct perf_event *copy, u64 period);

#endif

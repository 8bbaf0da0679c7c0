/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SAMPLE_LOCK_ACQUIRE_H
#define PG_SAMPLE_LOCK_ACQUIRE_H

#include <linux/perf_event.h>

u64 pg_lock_acquire_missed(void);
int pg_lock_acquire_event_init(struct perf_event *event);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_LOCKS_H
#define PG_LOCKS_H

#include <linux/perf_event.h>

int pg_locks_event_init(struct perf_event *event);
u64 pg_locks_missed(void);

#endif

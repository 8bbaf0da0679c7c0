/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_WISH_H
#define PG_WISH_H

#include "event.h"

u64 pg_wish_stamp(void);
void pg_wish_start(struct pg_event *weak);
bool pg_wish_should_run(struct pg_event *weak, struct pg_task *t);
struct perf_event *pg_wish_intercept(struct perf_event *copy, bool enable);
unsigned long pg_wish_exec(struct pg_task *t);
void pg_wish_after_exec(struct pg_task *t, struct perf_event_context *ctx);
void pg_wish_init(void);

#endif

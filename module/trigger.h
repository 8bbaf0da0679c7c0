/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TRIGGER_H
#define PG_TRIGGER_H

#include "event.h"

void pg_trigger_count(int change);
void pg_trigger_keep_in_place(struct task_struct *child);
bool pg_trigger_fits(struct perf_event *root, u32 role);
void pg_trigger_hit(struct pg_event *trigger, struct perf_event *copy, struct pt_regs *regs);

#endif

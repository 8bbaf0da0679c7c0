/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_REGION_PAIRS_H
#define PG_REGION_PAIRS_H

#include "core/event.h"
#include "core/watch.h"

struct pg_watch *pg_pairs_hear(struct pg_event *trigger, struct perf_event *copy,
			       struct pt_regs *regs);
bool pg_pairs_cut_short(struct pg_watch *watch, struct pg_event *trigger, struct pt_regs *regs);
void pg_pairs_move(struct pg_watch *watch, struct pg_event *trigger, struct perf_sample_data *data,
		   struct pt_regs *regs);
const struct perfgate_note *pg_pairs_note(struct pg_watch *watch, const char *text);
void pg_pairs_finish_hit(struct pg_watch *watch);

#endif

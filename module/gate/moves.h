/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_MOVES_H
#define PG_GATE_MOVES_H

#include "core/watch.h"
#include "core/work.h"

void pg_moves_note_first(struct pg_session *session, bool idle);
void pg_moves_name_opener(struct pg_watch *watch);
void pg_moves_report_openers(struct pg_session *session, struct perfgate_openers *out);

/* With tallies, a thread's own open and close make a call of the empty path. Returns its work. */
static inline unsigned long pg_moves_bracket(struct pg_watch *watch, bool open)
{
	if (!READ_ONCE(watch->tallied))
		return 0;
	WRITE_ONCE(watch->brackets, open);
	return PG_TODO_TALLY;
}

static __always_inline void pg_moves_add(struct pg_session *session, bool began_region)
{
	struct perfgate_stats __percpu *counters = session->counters;

	this_cpu_inc(counters->calls);
	if (began_region)
		this_cpu_inc(counters->regions);
}

/* Counts a call or a trigger's hit by the current task. */
static __always_inline void pg_moves_count(struct pg_watch *watch, bool began_region)
{
	pg_moves_add(watch->session, began_region);
	if (began_region && unlikely(!watch->named))
		pg_moves_name_opener(watch);
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_LEDGER_H
#define PG_TALLY_LEDGER_H

#include "gate/state.h"
#include "tally/readings.h"
#include "tally/records.h"

#define PG_NO_LEVEL U8_MAX

/* All of these need RCU and the ledger's lock. */

/* Whether the gate lets the ledger's path be measured, as far as its own task can tell. */
static __always_inline bool pg_ledger_is_open(struct pg_ledger *ledger)
{
	struct pg_session *session = ledger->watch->session;
	enum pg_state setting = pg_gate_setting(session, ledger->watch->task);

	if (session->settings.nr_selected && !ledger->node->selected)
		return false;
	return setting == PG_OPEN || (setting == PG_UNSET && ledger->node->parent);
}

/* For the current task. Whether the profiler has its events enabled. */
static __always_inline bool pg_ledger_is_enabled(struct pg_ledger *ledger)
{
	return ledger->counts || pg_records_helper(ledger);
}

/* It has had no CPU since before the events were enabled, so its calls have no time yet. */
static inline bool pg_ledger_is_away_unseen(struct pg_ledger *ledger)
{
	return ledger->left_unseen &&
	       ledger->left_ns < READ_ONCE(ledger->watch->session->enabled_ns);
}

/* The time in a level up to @now, if it is a visit or a call that counts. */
static inline u64 pg_ledger_time_in(struct pg_ledger *ledger, unsigned int depth, u64 now)
{
	struct pg_ledger_level *level = &ledger->levels[depth];

	if (depth > ledger->depth ||
	    (!level->is_visit && (level->kind == PG_LEVEL_INHERITED || !level->measured)))
		return 0;
	return max_t(s64, now - level->start_ns, 0);
}

/* Adds a level's call to @sums, with its time up to @now. */
static __always_inline void pg_ledger_add_time(struct pg_ledger *ledger, unsigned int depth,
					       u64 length, u64 now, struct perfgate_sums *sums)
{
	u64 inner = ledger->levels[depth].inner_ns + pg_ledger_time_in(ledger, depth + 1, now);

	sums->calls++;
	sums->total_ns += length;
	sums->self_ns += length - min(inner, length);
}

void pg_ledger_add_visit(struct pg_ledger *ledger, unsigned int depth, u64 now,
			 struct perfgate_sums *sums);
void pg_ledger_add_duration(struct pg_ledger *ledger, struct pg_row *row, u64 start_ns, u64 length);
void pg_ledger_read_counters(struct pg_ledger *ledger);
void pg_ledger_mark_measured(struct pg_ledger *ledger);
void pg_ledger_check_visit(struct pg_ledger *ledger);
void pg_ledger_note_samples(struct pg_ledger *ledger);
void pg_ledger_push(struct pg_ledger *ledger, struct pg_row *row, enum pg_level_kind kind, u64 now);
void pg_ledger_push_visit(struct pg_ledger *ledger, struct pg_row *row, bool timed, u64 now);
void pg_ledger_pop(struct pg_ledger *ledger, bool finished, u64 now);
void pg_ledger_bracket(struct pg_ledger *ledger, bool open, bool finished, u64 now);
void pg_ledger_lead(struct pg_ledger *ledger, bool settled);
void pg_ledger_enter(struct pg_ledger *ledger, struct pg_row *row);
void pg_ledger_leave(struct pg_ledger *ledger);
void pg_ledger_follow(struct pg_ledger *ledger, struct pg_node *node, bool settled);
void pg_ledger_check_gate(struct pg_ledger *ledger);
void pg_ledger_restart_fresh(struct pg_ledger *ledger, u64 now);
void pg_ledger_reset(struct pg_ledger *ledger);

#endif

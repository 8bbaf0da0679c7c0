// SPDX-License-Identifier: GPL-2.0-only
/*
 * When a span's record is written. As a backlog drains, each span is the worst so far. Past their ration
 * a thread keeps those that still are, until it ends a span in a later second or exits.
 * Runs in the thread itself, under RCU and its ledger's lock.
 */
#include "tally/notable.h"
#include "tally/records.h"
#include "tally/scheduler.h"
#include "tally/withheld.h"

static bool is_still_worst(const struct pg_span_end *end)
{
	return end->row && pg_is_among_worst(end->row, end->start_ns, end->length);
}

static void release(struct pg_ledger *ledger)
{
	struct pg_withheld *withheld = ledger->withheld;
	struct pg_span_end *end;

	if (!withheld || !withheld->second)
		return;
	for (end = withheld->ends; end < withheld->ends + PG_WITHHELD; end++) {
		if (is_still_worst(end))
			pg_records_end_span(ledger, end);
		end->row = NULL;
	}
	withheld->second = 0;
}

/* If all places are taken, the shortest gives way. */
static void withhold(struct pg_withheld *withheld, const struct pg_span_end *end, u32 second)
{
	struct pg_span_end *place = withheld->ends, *other;

	for (other = place + 1; other < withheld->ends + PG_WITHHELD && is_still_worst(place);
	     other++) {
		if (!is_still_worst(other) || other->length < place->length)
			place = other;
	}
	*place = *end;
	withheld->second = second;
}

/* For one that the row has just counted, in a ledger that has room to withhold it. */
void pg_withheld_end_span(struct pg_ledger *ledger, struct pg_row *row,
			  struct perfgate_span_data *span, u64 length)
{
	enum pg_rarity rarity = pg_rarity_of(row, span->begun_ns, length);
	struct pg_span_end end = { row, span->begun_ns, length, span->call };
	u32 second = (span->begun_ns + length) / NSEC_PER_SEC;

	if (ledger->withheld->second != second)
		release(ledger);
	if (rarity != PG_ORDINARY)
		memcpy(end.note.text, span->note.text, strnlen(span->note.text, PERFGATE_MAX_NAME));
	if (pg_records_take_hit(ledger->tallies, span) || rarity == PG_NOTABLE)
		pg_records_end_span(ledger, &end);
	else if (rarity == PG_PAST_RATION)
		withhold(ledger->withheld, &end, second);
}

/* At the start of the current task's exit, while perf can still read its stack. Needs RCU. */
void pg_withheld_exit(void)
{
	struct pg_task *t = pg_scheduler_is_heard() ? pg_task_find(current) : NULL;
	struct pg_watch *watch;
	unsigned long flags;

	if (!t)
		return;
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_ledger *ledger = pg_ledger_of(watch);

		if (!ledger || !ledger->withheld)
			continue;
		raw_spin_lock_irqsave(&ledger->lock, flags);
		release(ledger);
		raw_spin_unlock_irqrestore(&ledger->lock, flags);
	}
}

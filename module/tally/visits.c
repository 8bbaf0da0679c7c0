// SPDX-License-Identifier: GPL-2.0-only
/*
 * A thread's stay in a span or a job. It is one level of its ledger, on which the path begins anew, and
 * is no call. Runs in probes and in a task's work, under RCU and the ledger's lock.
 */
#include "region/span.h"
#include "tally/ledger.h"
#include "tally/scheduler.h"
#include "tally/visits.h"

static noinline struct pg_row *read_row(struct pg_ledger *ledger, struct pg_marker *marker,
					u64 slot, struct pg_span_head *head, struct pg_lack *lack)
{
	struct pg_path *path = pg_path_get();
	struct pg_row *row = NULL;

	if (path) {
		pg_span_read(path, marker, slot, true);
		pg_path_count_flags(path, ledger->watch->session);
		*head = path->span;
		row = pg_store_find_row(ledger, path->names, path->size, lack);
	} else {
		pg_count(ledger->watch->session, missed);
	}
	pg_path_put();
	return row;
}

static __always_inline struct pg_row *find_row(struct pg_ledger *ledger, struct pg_marker *marker,
					       u64 slot, struct pg_span_head *head,
					       struct pg_lack *lack)
{
	struct pg_known_span *known = ledger->visits->known;
	struct pg_row *row;

	if (pg_span_peek(head, marker, slot) && head->key &&
	    known[head->key % PG_KNOWN_SPANS].key == head->key)
		return known[head->key % PG_KNOWN_SPANS].row;
	row = read_row(ledger, marker, slot, head, lack);
	if (row && head->key)
		known[head->key % PG_KNOWN_SPANS] = (struct pg_known_span){ head->key, row };
	return row;
}

/* Whether the time that the thread spends in it is the span's own. Otherwise that is as in a job. */
static bool is_timed(struct pg_ledger *ledger, const struct pg_span_head *head, u64 slot)
{
	if (head->check != PERFGATE_SPAN_OPEN || (slot & 1) ||
	    ledger->newcomers == PG_LEVEL_INHERITED)
		return false;
	return head->key ? head->call.id && head->pid == ledger->pid : head->name;
}

/* There must be room. Returns false if something is lacking. */
bool pg_visits_begin(struct pg_ledger *ledger, struct pg_marker *marker, u64 slot, u64 now,
		     struct pg_lack *lack)
{
	struct pg_span_head head;
	struct pg_row *row;

	if (!ledger->visits) {
		pg_lack(lack, PG_LACKS_VISITS, ledger, NULL);
		return false;
	}
	row = find_row(ledger, marker, slot, &head, lack);
	if (!row)
		return false;
	ledger->visits->stack[ledger->nr_visits] = (struct pg_visit){ slot | 1, head.call };
	pg_ledger_push_visit(ledger, row, is_timed(ledger, &head, slot), now);
	return true;
}

/* The whole of a plain entry, into the block's slot with that index. False if it takes more. */
bool pg_visits_enter(struct pg_ledger *ledger, struct pg_marker *marker, unsigned int index,
		     u64 slot)
{
	struct pg_lack lack;
	u64 now;

	if (!pg_span_is_in_slot(slot) || !pg_visits_have_room(ledger))
		return false;
	pg_ledger_read_counters(ledger);
	ledger->levels_before[index] = ledger->depth;
	now = ktime_get_mono_fast_ns();
	if (!pg_visits_begin(ledger, marker, slot, now, &lack))
		return false;
	pg_marker_set_time(marker, now);
	ledger->entered = ledger->levels[ledger->depth].row;
	pg_ledger_lead(ledger, false);
	return true;
}

static void stop_time(struct pg_ledger *ledger, unsigned int depth, u64 now)
{
	struct pg_row *row = ledger->levels[depth].row;
	u64 parts[PERFGATE_NR_WAITS];
	int i;

	pg_ledger_add_visit(ledger, depth, now, &row->sums);
	ledger->levels[depth].kind = PG_LEVEL_INHERITED;
	if (depth != ledger->depth || ledger->waiting != row)
		return;
	pg_scheduler_split_wait(ledger, now, parts);
	for (i = 0; i < PERFGATE_NR_WAITS; i++)
		row->sums.wait_ns[i] += parts[i];
	WRITE_ONCE(ledger->waiting, NULL);
}

/* The span at @address has ended, so the ledger's visits go on as jobs. Returns how many there are. */
unsigned int pg_visits_outlast(struct pg_ledger *ledger, unsigned long address, u64 now)
{
	unsigned int depth, index = 0, found = 0;

	for (depth = 1; index < ledger->nr_visits && depth <= ledger->depth; depth++) {
		if (!ledger->levels[depth].is_visit ||
		    pg_span_address(ledger->visits->stack[index++].slot) != address)
			continue;
		found++;
		if (ledger->levels[depth].kind != PG_LEVEL_VISIT)
			continue;
		if (!ledger->levels[depth].measured) {
			pg_ledger_read_counters(ledger);
			pg_ledger_check_visit(ledger);
		}
		stop_time(ledger, depth, now);
	}
	return found;
}

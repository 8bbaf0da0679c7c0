// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which calls get a record though no sample has hit them: a ration of a row's worst, and of long ones.
 * Runs under the ledger's lock. Threads share a path's count with no lock, so it can miss a few.
 */
#include "tally/notable.h"

#define LONG_NS NSEC_PER_MSEC
#define WORST_PER_SECOND 1000
#define LONG_PER_SECOND 100
#define TAIL_PER_SECOND 1000
#define TAIL_SHARE 20 /* beyond p95 */

bool pg_is_among_worst(const struct pg_row *row, u64 start_ns, u64 length)
{
	const struct perfgate_sums *sums = &row->sums;
	int i;

	for (i = 0; i < PERFGATE_WORST_CALLS && sums->worst[i].duration_ns >= length; i++) {
		if (sums->worst[i].start_ns == start_ns)
			return true;
	}
	return false;
}

static bool is_in_tail(const struct pg_row *row, u64 length)
{
	unsigned int bucket, last = pg_bucket_of(row->sums.worst[0].duration_ns);
	u64 most = (row->sums.calls - row->sums.unfinished) / TAIL_SHARE, longer = 0;

	for (bucket = pg_bucket_of(length); bucket <= last && longer <= most; bucket++)
		longer += row->histogram[bucket];
	return longer <= most;
}

static u32 used_in(struct pg_ration *ration, u32 second)
{
	return READ_ONCE(ration->second) == second ? READ_ONCE(ration->used) : 0;
}

static enum pg_rarity take(struct pg_ration *ration, u32 second)
{
	WRITE_ONCE(ration->used, used_in(ration, second) + 1);
	WRITE_ONCE(ration->second, second);
	return PG_NOTABLE;
}

/* For a call that has just been added to the row. */
enum pg_rarity pg_rarity_of(struct pg_row *row, u64 start_ns, u64 length)
{
	u32 second = (start_ns + length) / NSEC_PER_SEC, used;
	struct pg_node *node = row->node;

	if (length >= PG_NOTABLE_NS && pg_is_among_worst(row, start_ns, length)) {
		if (used_in(&node->worst_calls, second) >= WORST_PER_SECOND)
			return PG_PAST_RATION;
		return take(&node->worst_calls, second);
	}
	if (length < LONG_NS)
		return PG_ORDINARY;
	used = used_in(&node->long_calls, second);
	if (used >= TAIL_PER_SECOND || (used >= LONG_PER_SECOND && !is_in_tail(row, length)))
		return PG_ORDINARY;
	return take(&node->long_calls, second);
}

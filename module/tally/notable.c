// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which calls get a record though no sample has hit them: a row's worst, and a bounded number of long ones.
 * Runs under the ledger's lock. Threads share a path's count with no lock, so it can miss a few.
 */
#include "tally/notable.h"

#define LONG_NS NSEC_PER_MSEC
#define LONG_PER_SECOND 100
#define TAIL_PER_SECOND 1000
#define TAIL_SHARE 20 /* beyond p95 */

static bool is_among_worst(const struct perfgate_sums *sums, u64 start_ns, u64 length)
{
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

/* For a call that has just been added to the row. */
bool pg_is_notable(struct pg_row *row, u64 start_ns, u64 length)
{
	struct pg_node *node = row->node;
	u32 second, count;

	if (length >= PG_NOTABLE_NS && is_among_worst(&row->sums, start_ns, length))
		return true;
	if (length < LONG_NS)
		return false;
	second = (start_ns + length) / NSEC_PER_SEC;
	count = READ_ONCE(node->second) == second ? READ_ONCE(node->long_calls) : 0;
	if (count >= TAIL_PER_SECOND || (count >= LONG_PER_SECOND && !is_in_tail(row, length)))
		return false;
	WRITE_ONCE(node->second, second);
	WRITE_ONCE(node->long_calls, count + 1);
	return true;
}

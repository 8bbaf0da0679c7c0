// SPDX-License-Identifier: MIT
/*
 * A call that only waits is hit by no sample, and is often the one that matters. These limits keep the
 * records of such calls in proportion to time, and not to the number of calls.
 */
#include "recording/notable.h"
#include "util/containers.h"

#define LEAST_WORST_NS 10000
#define LONG_NS 1000000
#define LONG_EACH_SECOND 100
#define RARE_EACH_SECOND 1000
#define TIES_EACH_SECOND 20
/* The estimate of p95 rises by one part in so many, and falls by a nineteenth of that. */
#define STEP 16

struct history {
	uint64_t worst_ns[PERFGATE_WORST_CALLS]; /* the longest first */
	uint64_t p95_ns;
	struct ration ration, ties;
};

static struct history *histories; /* by the ids of paths */

bool ration_take(struct ration *ration, uint64_t now_ns, uint32_t most)
{
	uint32_t second = now_ns / 1000000000;

	if (second > ration->second)
		*ration = (struct ration){ second, 0 };
	return ration->used < most && ++ration->used;
}

static bool joins_worst(struct history *history, uint64_t end_ns, uint64_t length_ns)
{
	size_t rank = PERFGATE_WORST_CALLS - 1;

	/* Of calls that tie for the last place, a row may keep any. A coarse clock makes many such. */
	if (length_ns == history->worst_ns[rank])
		return ration_take(&history->ties, end_ns, TIES_EACH_SECOND);
	if (length_ns < history->worst_ns[rank])
		return false;
	for (; rank && history->worst_ns[rank - 1] < length_ns; rank--)
		history->worst_ns[rank] = history->worst_ns[rank - 1];
	history->worst_ns[rank] = length_ns;
	return true;
}

static enum rarity judge_long(struct history *history, uint64_t end_ns, uint64_t length_ns,
			      bool is_rare)
{
	if (length_ns < LONG_NS ||
	    !ration_take(&history->ration, end_ns, is_rare ? RARE_EACH_SECOND : LONG_EACH_SECOND))
		return ORDINARY;
	return is_rare ? RARE : LONG;
}

enum rarity notable_judge(struct path *path, uint64_t end_ns, uint64_t length_ns)
{
	struct history *history;
	uint64_t displaced_ns;
	bool is_rare;

	while (arrlenu(histories) <= path->id)
		arrput(histories, (struct history){ 0 });
	history = &histories[path->id];
	history->p95_ns = history->p95_ns ?: length_ns;
	is_rare = length_ns > history->p95_ns;
	history->p95_ns += is_rare ? history->p95_ns / STEP + 1 : -(history->p95_ns / STEP / 19);
	displaced_ns = history->worst_ns[PERFGATE_WORST_CALLS - 1];
	if (length_ns >= LEAST_WORST_NS && joins_worst(history, end_ns, length_ns))
		return displaced_ns && length_ns / 2 > displaced_ns ? OUTSTANDING : AMONG_WORST;
	return judge_long(history, end_ns, length_ns, is_rare);
}

enum rarity notable_revise(struct path *path, uint64_t end_ns, uint64_t length_ns)
{
	struct history *history = &histories[path->id];

	if (length_ns >= history->worst_ns[PERFGATE_WORST_CALLS - 1])
		return AMONG_WORST;
	return judge_long(history, end_ns, length_ns, true);
}

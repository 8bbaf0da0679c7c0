// SPDX-License-Identifier: GPL-2.0-only
/*
 * A session's statistics that are plain sums, and what the whole module has missed.
 * Safe in any context: each CPU has its own.
 */
#include "core/counters.h"
#include "core/probes.h"

/* Forks and calls that went unrecorded for lack of memory. */
static atomic64_t lost_tasks;

void pg_count_lost_task(void)
{
	atomic64_inc(&lost_tasks);
}

bool pg_has_lost_tasks(void)
{
	return atomic64_read(&lost_tasks);
}

/* What no session in particular has missed, and so any may have. */
u64 pg_missed_by_module(void)
{
	return atomic64_read(&lost_tasks) + pg_probes_missed();
}

/* Adds word by word, so a new statistic needs nothing here. */
void pg_counters_report(const struct perfgate_stats *counters, struct perfgate_stats *out)
{
	const u64 *counts = (const u64 *)counters;
	u64 *sums = (u64 *)out;
	size_t i;

	for (i = 0; i < sizeof(*out) / sizeof(u64); i++)
		sums[i] += READ_ONCE(counts[i]);
}

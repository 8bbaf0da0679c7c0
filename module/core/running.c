// SPDX-License-Identifier: GPL-2.0-only
/*
 * The events of the module's own PMU that are running on each CPU, where the filter and the probes
 * look for them. They come and go on their own CPU with interrupts off.
 */
#include "core/running.h"

DEFINE_PER_CPU(struct hlist_head[PG_NR_PMU_EVENTS], pg_running);

struct pmu pg_pmu;

/* A helper measures nothing by itself, so it is never gated. */
bool pg_is_helper(struct perf_event *event)
{
	return pg_attr(event)->type == pg_pmu.type &&
	       pg_attr(event)->config != PERFGATE_PMU_LOCK_ACQUIRE;
}

/* Such an event measures nothing itself, so there is nothing to gate. */
bool pg_is_passive(struct perf_event *root)
{
	return pg_is_dummy(root) || pg_is_helper(root);
}

void pg_running_add(struct perf_event *event)
{
	pg_add_to_list(event, &(*this_cpu_ptr(&pg_running))[pg_attr(event)->config]);
}

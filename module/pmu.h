/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_PMU_H
#define PG_PMU_H

#include "event.h"

/* A CPU's running events of one kind: each sink has a list, and so have the other two. */
#define PG_NR_PMU_EVENTS (PERFGATE_PMU_SINK + PERFGATE_NR_CONTEXTS)

DECLARE_PER_CPU(struct hlist_head[PG_NR_PMU_EVENTS], pg_pmu_running);

/* Each sample searches a list of helpers, which any user can lengthen, so the search is bounded. */
#define PG_MAX_HELPERS 256

/* They are added and removed on their own CPU with interrupts off, so they stay alive meanwhile. */
#define pg_pmu_for_each_running(event, config) \
	hlist_for_each_entry_rcu(event, &(*this_cpu_ptr(&pg_pmu_running))[config], hlist_entry)

bool pg_pmu_is_helper(struct perf_event *event);
int pg_pmu_register(void);
void pg_pmu_unregister(void);

#endif

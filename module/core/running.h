/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_RUNNING_H
#define PG_CORE_RUNNING_H

#include "uapi/perfgate.h"
#include "compat/pmu.h"

/* A CPU has a list of its running events for each attr.config. */
#define PG_NR_PMU_EVENTS (PERFGATE_PMU_WAKEUPS + 1)

DECLARE_PER_CPU(struct hlist_head[PG_NR_PMU_EVENTS], pg_running);

/* Each sample searches a list of helpers, which any user can lengthen, so the search is bounded. */
#define PG_MAX_HELPERS 256

/* With interrupts off, they stay alive meanwhile. */
#define pg_for_each_running(event, config) \
	pg_for_each_in_list(event, &(*this_cpu_ptr(&pg_running))[config])

/* Filled in by sample/pmu.c. */
extern struct pmu pg_pmu;

bool pg_is_helper(struct perf_event *event);
bool pg_is_passive(struct perf_event *root);
void pg_running_add(struct perf_event *event);

#endif

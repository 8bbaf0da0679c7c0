/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_COUNTERS_H
#define PG_CORE_COUNTERS_H

#include <linux/percpu.h>

#include "uapi/perfgate.h"

/* Each CPU keeps its share of the sums in a struct perfgate_stats, whose other fields stay zero. */
#define pg_count(session, name) this_cpu_inc((session)->counters->name)
#define pg_count_by(session, name, amount) this_cpu_add((session)->counters->name, amount)

void pg_count_lost_task(void);
bool pg_has_lost_tasks(void);
u64 pg_missed_by_module(void);
void pg_counters_report(const struct perfgate_stats *counters, struct perfgate_stats *out);

#endif

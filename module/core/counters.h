/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_COUNTERS_H
#define PG_CORE_COUNTERS_H

#include <linux/percpu.h>

#include "uapi/perfgate.h"

/* Each is the field of that name in struct perfgate_stats, which describes it. */
/* clang-format off */
#define PG_COUNTERS(each) \
	each(filtered_events) \
	each(switched_events) \
	each(trigger_events) \
	each(sideband_events) \
	each(ungated_cpu_wide) \
	each(ungated_bpf) \
	each(ungated_foreign) \
	each(ungated_limit) \
	each(ungated_group) \
	each(calls) \
	each(regions) \
	each(samples_kept) \
	each(samples_dropped) \
	each(switch_ns) \
	each(missed) \
	each(old_tasks) \
	each(split_processes) \
	each(late_moves) \
	each(lost_regions) \
	each(unheard_hits) \
	each(context_samples) \
	each(unfiltered_events) \
	each(unsplit_events) \
	each(multiplexed_samples) \
	each(unscaled_samples) \
	each(nested_regions) \
	each(open_regions) \
	each(abandoned_functions) \
	each(awake_open_ns) \
	each(untimed_cgroup_events)
/* clang-format on */

#define PG_COUNTER_FIELD(name) typeof_member(struct perfgate_stats, name) name;

struct pg_counters {
	PG_COUNTERS(PG_COUNTER_FIELD)
};

#define pg_count(session, name) this_cpu_inc((session)->counters->name)
#define pg_count_by(session, name, amount) this_cpu_add((session)->counters->name, amount)

void pg_count_lost_task(void);
bool pg_has_lost_tasks(void);
u64 pg_missed_by_module(void);
void pg_counters_report(const struct pg_counters *counters, struct perfgate_stats *out);

#endif

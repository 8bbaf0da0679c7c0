// SPDX-License-Identifier: MIT
/* A session's statistics, as both the report and `status` show them. */
#include "options.h"
#include "stats.h"

#define NUMBER(json, stats, field) json_number(json, #field, (stats)->field)

unsigned long long stats_gated(const struct perfgate_stats *stats)
{
	return stats->filtered_events + stats->switched_events;
}

unsigned long long stats_ungated(const struct perfgate_stats *stats)
{
	return stats->ungated_cpu_wide + stats->ungated_bpf + stats->ungated_foreign +
	       stats->ungated_limit + stats->ungated_group;
}

static void add_sampling(struct json *json, const struct perfgate_stats *stats)
{
	json_bool(json, "split_contexts", stats->sampling_flags & PERFGATE_SAMPLING_SPLIT);
	json_bool(json, "extrapolate", stats->sampling_flags & PERFGATE_SAMPLING_EXTRAPOLATE);
	json_open(json, "contexts", '[');
	for (uint32_t context = 0; context < PERFGATE_NR_CONTEXTS; context++) {
		if (!stats->sampling_contexts || (stats->sampling_contexts & 1U << context))
			json_string(json, NULL, context_name(context));
	}
	json_close(json, ']');
	json_open(json, "context_samples", '{');
	for (uint32_t context = 0; context < PERFGATE_NR_CONTEXTS; context++)
		json_number(json, context_name(context), stats->context_samples[context]);
	json_close(json, '}');
	NUMBER(json, stats, unfiltered_events);
	NUMBER(json, stats, unsplit_events);
	NUMBER(json, stats, multiplexed_samples);
	NUMBER(json, stats, unscaled_samples);
	NUMBER(json, stats, missed_locks);
}

void stats_json(struct json *json, const struct perfgate_stats *stats)
{
	json_string(json, "scope", scope_name(stats->scope));
	json_string(json, "start", start_name(stats->start));
	json_bool(json, "any_process", stats->config_flags & PERFGATE_CONFIG_ANY_PROCESS);
	json_open(json, "gate_by", '[');
	if (!(stats->config_flags & PERFGATE_CONFIG_IGNORE_CALLS))
		json_string(json, NULL, source_name(SOURCE_CALLS));
	if (!(stats->config_flags & PERFGATE_CONFIG_IGNORE_TRIGGERS))
		json_string(json, NULL, source_name(SOURCE_TRIGGERS));
	json_close(json, ']');
	json_bool(json, "two_sources", stats->state & PERFGATE_STATE_TWO_SOURCES);
	json_bool(json, "adopting", stats->state & PERFGATE_STATE_ADOPTING);
	json_bool(json, "opened", stats->state & PERFGATE_STATE_OPENED);
	json_bool(json, "disarmed", stats->state & PERFGATE_STATE_DISARMED);
	json_bool(json, "idle_first_call", stats->state & PERFGATE_STATE_IDLE_FIRST_CALL);
	NUMBER(json, stats, filtered_events);
	NUMBER(json, stats, switched_events);
	NUMBER(json, stats, trigger_events);
	NUMBER(json, stats, sideband_events);
	NUMBER(json, stats, ungated_cpu_wide);
	NUMBER(json, stats, ungated_bpf);
	NUMBER(json, stats, ungated_foreign);
	NUMBER(json, stats, ungated_limit);
	NUMBER(json, stats, ungated_group);
	NUMBER(json, stats, calls);
	NUMBER(json, stats, regions);
	NUMBER(json, stats, samples_kept);
	NUMBER(json, stats, samples_dropped);
	NUMBER(json, stats, open_ns);
	NUMBER(json, stats, task_open_ns);
	NUMBER(json, stats, switch_ns);
	NUMBER(json, stats, missed);
	NUMBER(json, stats, old_tasks);
	NUMBER(json, stats, before_first_call_ns);
	NUMBER(json, stats, split_processes);
	NUMBER(json, stats, followed_ns);
	NUMBER(json, stats, unfollowed_ns);
	NUMBER(json, stats, late_moves);
	NUMBER(json, stats, lost_regions);
	NUMBER(json, stats, unheard_hits);
	NUMBER(json, stats, detached_ns);
	NUMBER(json, stats, cut_off_ns);
	NUMBER(json, stats, beside_ns);
	NUMBER(json, stats, nested_regions);
	NUMBER(json, stats, open_regions);
	NUMBER(json, stats, abandoned_functions);
	NUMBER(json, stats, awake_open_ns);
	NUMBER(json, stats, untimed_cgroup_events);
	add_sampling(json, stats);
}

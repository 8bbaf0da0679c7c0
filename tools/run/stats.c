// SPDX-License-Identifier: MIT
/* A session's statistics, as both the report and `status` show them. */
#include "run/options.h"
#include "run/stats.h"
#include "util/util.h"

#define TOTAL(field)                                           \
	{                                                      \
#field, offsetof(struct perfgate_stats, field) \
	}

/* clang-format off */
static const struct {
	const char *key;
	size_t offset;
} totals[] = {
	TOTAL(filtered_events),
	TOTAL(switched_events),
	TOTAL(trigger_events),
	TOTAL(sideband_events),
	TOTAL(ungated_cpu_wide),
	TOTAL(ungated_bpf),
	TOTAL(ungated_foreign),
	TOTAL(ungated_limit),
	TOTAL(ungated_group),
	TOTAL(calls),
	TOTAL(regions),
	TOTAL(samples_kept),
	TOTAL(samples_dropped),
	TOTAL(open_ns),
	TOTAL(task_open_ns),
	TOTAL(switch_ns),
	TOTAL(missed),
	TOTAL(old_tasks),
	TOTAL(before_first_call_ns),
	TOTAL(split_processes),
	TOTAL(followed_ns),
	TOTAL(unfollowed_ns),
	TOTAL(late_moves),
	TOTAL(lost_regions),
	TOTAL(unheard_hits),
	TOTAL(detached_ns),
	TOTAL(cut_off_ns),
	TOTAL(beside_ns),
	TOTAL(nested_regions),
	TOTAL(open_regions),
	TOTAL(abandoned_functions),
	TOTAL(awake_open_ns),
	TOTAL(untimed_cgroup_events),
	TOTAL(unfiltered_events),
	TOTAL(unsplit_events),
	TOTAL(multiplexed_samples),
	TOTAL(unscaled_samples),
	TOTAL(missed_locks),
	TOTAL(deep_paths),
	TOTAL(cut_names),
	TOTAL(unreadable_names),
	TOTAL(unlabelled_events),
	TOTAL(tally_bytes),
	TOTAL(untallied_calls),
	TOTAL(untallied_events),
	TOTAL(crowded_paths),
	TOTAL(pair_moves),
	TOTAL(unended_pairs),
	TOTAL(other_threads_samples),
	TOTAL(other_threads_ns),
	TOTAL(misused_spans),
	TOTAL(overtaken_regions),
};
/* clang-format on */

static const struct {
	const char *key;
	uint32_t bit;
} states[] = {
	{ "two_sources", PERFGATE_STATE_TWO_SOURCES },
	{ "adopting", PERFGATE_STATE_ADOPTING },
	{ "opened", PERFGATE_STATE_OPENED },
	{ "disarmed", PERFGATE_STATE_DISARMED },
	{ "idle_first_call", PERFGATE_STATE_IDLE_FIRST_CALL },
	{ "met_names", PERFGATE_STATE_MET_NAMES },
	{ "opened_by_names", PERFGATE_STATE_OPENED_BY_NAMES },
	{ "stray_pop", PERFGATE_STATE_STRAY_POP },
	{ "child_killed", PERFGATE_STATE_CHILD_KILLED },
};

unsigned long long stats_total_at(const struct perfgate_stats *stats, size_t offset)
{
	return *(const __u64 *)((const char *)stats + offset);
}

unsigned long long stats_gated(const struct perfgate_stats *stats)
{
	return stats->filtered_events + stats->switched_events;
}

unsigned long long stats_ungated(const struct perfgate_stats *stats)
{
	return stats->ungated_cpu_wide + stats->ungated_bpf + stats->ungated_foreign +
	       stats->ungated_limit + stats->ungated_group;
}

static void add_settings(json_t *object, const struct perfgate_stats *stats)
{
	json_t *sources;

	put_member(object, "scope", text_json(scope_name(stats->scope)));
	put_member(object, "start", text_json(start_name(stats->start)));
	put_member(object, "any_process",
		   json_boolean(stats->config_flags & PERFGATE_CONFIG_ANY_PROCESS));
	sources = put_member(object, "gate_by", json_array());
	if (!(stats->config_flags & PERFGATE_CONFIG_IGNORE_CALLS))
		put_element(sources, text_json(source_name(SOURCE_CALLS)));
	if (!(stats->config_flags & PERFGATE_CONFIG_IGNORE_TRIGGERS))
		put_element(sources, text_json(source_name(SOURCE_TRIGGERS)));
	if (!(stats->config_flags & PERFGATE_CONFIG_IGNORE_NAMES))
		put_element(sources, text_json(source_name(SOURCE_NAMES)));
	put_member(object, "labelled",
		   json_boolean(stats->sampling_flags & PERFGATE_SAMPLING_LABEL));
	put_member(object, "split_contexts",
		   json_boolean(stats->sampling_flags & PERFGATE_SAMPLING_SPLIT));
	put_member(object, "extrapolate",
		   json_boolean(stats->sampling_flags & PERFGATE_SAMPLING_EXTRAPOLATE));
}

static void add_contexts(json_t *object, const struct perfgate_stats *stats)
{
	json_t *kept = put_member(object, "contexts", json_array());
	json_t *samples = put_member(object, "context_samples", json_object());

	for (uint32_t context = 0; context < PERFGATE_NR_CONTEXTS; context++) {
		if (!stats->sampling_contexts || (stats->sampling_contexts & 1U << context))
			put_element(kept, text_json(context_name(context)));
		put_member(samples, context_name(context),
			   count_json(stats->context_samples[context]));
	}
}

void stats_add_json(json_t *object, const struct perfgate_stats *stats)
{
	add_settings(object, stats);
	add_contexts(object, stats);
	for (size_t i = 0; i < ARRAY_SIZE(states); i++)
		put_member(object, states[i].key, json_boolean(stats->state & states[i].bit));
	for (size_t i = 0; i < ARRAY_SIZE(totals); i++)
		put_member(object, totals[i].key,
			   count_json(stats_total_at(stats, totals[i].offset)));
}

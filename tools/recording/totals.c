// SPDX-License-Identifier: MIT
/* The totals of a finished run. */
#include <string.h>
#include <sys/param.h>

#include "recording/census.h"
#include "recording/counting.h"
#include "recording/memory.h"
#include "recording/sums.h"
#include "recording/totals.h"
#include "recording/waits.h"

static void add_names(struct perfgate_stats *totals, const struct sums_facts *facts)
{
	totals->state |= arena->has_threads ? PERFGATE_STATE_MET_NAMES : 0;
	totals->state |= arena->has_stray_pop ? PERFGATE_STATE_STRAY_POP : 0;
	totals->state |= facts->has_named_calls ? PERFGATE_STATE_OPENED : 0;
	if (facts->regions || (facts->has_named_calls && !totals->calls))
		totals->state |= arena->starts_open ? 0 : PERFGATE_STATE_OPENED_BY_NAMES;
	totals->selected_seen |= facts->selected_seen;
	totals->crowded_paths = facts->is_crowded;
	totals->untallied_calls = arena->unrecorded_calls;
	totals->misused_spans = arena->misused_spans;
	totals->overtaken_regions = arena->overtaken_regions;
	memcpy(totals->overtaken_name, arena->overtaken_name, PERFGATE_MAX_NAME);
	if (!rules.labels && !rules.keeps_rows && !rules.selected.count)
		return;
	totals->deep_paths = arena->is_deep;
	totals->cut_names = facts->has_cut_name;
	totals->unreadable_names = facts->has_unreadable_name;
}

static void add_counts(struct perfgate_stats *totals, const struct sums_facts *facts)
{
	struct perfgate_reading counters[PERFGATE_MAX_COUNTERS];

	sums_total(counters);
	totals->regions += facts->regions;
	totals->switch_ns += facts->regions * counting_read_ns();
	totals->open_ns = MAX(arena->open_ns, 0);
	totals->awake_open_ns = totals->task_open_ns = counters[0].enabled_ns;
}

void totals_complete(bool has_launched, const struct sift_totals *samples)
{
	struct perfgate_stats *totals = &census.totals;

	add_names(totals, sums_facts());
	add_counts(totals, sums_facts());
	totals->switched_events = has_launched && meters_count();
	totals->filtered_events = has_launched && samples->begun;
	totals->samples_kept = samples->kept;
	totals->samples_dropped = samples->dropped;
	census.findings.unreachable |= arena->has_strangers;
}

void totals_raise_costs(struct rows *rows)
{
	struct cost *cost = &rows->costs[BY_MARKER][TIME];
	uint64_t calls = sums_facts()->calls;
	double measured = calls ? (double)waits_for_perfgate_ns() / (double)calls : 0;

	cost->inside = MAX(cost->inside, measured - cost->outside);
	cost->outermost = MAX(cost->outermost, measured);
}

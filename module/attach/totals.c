// SPDX-License-Identifier: GPL-2.0-only
/* How an event counts in its session's statistics. Task context, under session->mutex. */
#include "core/running.h"
#include "attach/totals.h"

#define TRIAL_LIFETIME (2 * HZ)

/* perf opens some events only to see whether it can, and closes them at once. */
static bool is_trial(struct pg_event *weak)
{
	/* A sibling is started through its leader. */
	bool used = READ_ONCE(weak->used) || READ_ONCE(weak->leader->used);

	return !used && pg_event_is_closed(weak) &&
	       time_before(jiffies, weak->birth + TRIAL_LIFETIME) &&
	       pg_session_calls(weak->session) == weak->calls_at_birth;
}

static bool has_sideband(struct perf_event *root)
{
	return pg_attr(root)->mmap || pg_attr(root)->mmap2 || pg_attr(root)->comm ||
	       pg_attr(root)->task;
}

void pg_totals_add(struct perfgate_stats *totals, struct pg_event *weak)
{
	struct pg_session *session = weak->session;
	enum pg_mode mode = weak->mode;

	if (is_trial(weak))
		return;
	totals->filtered_events += mode == PG_MODE_FILTER;
	totals->switched_events += mode == PG_MODE_SWITCH || mode == PG_MODE_SIBLING;
	totals->trigger_events += mode == PG_MODE_TRIGGER;
	totals->sideband_events += mode == PG_MODE_SWITCH && has_sideband(weak->root);
	totals->ungated_cpu_wide += mode == PG_MODE_UNGATED_CPU_WIDE;
	totals->ungated_bpf += mode == PG_MODE_UNGATED_BPF;
	totals->unlabelled_events += mode == PG_MODE_FILTER &&
				     (session->settings.sampling & PERFGATE_SAMPLING_LABEL) &&
				     !(pg_attr(weak->root)->sample_type & PERF_SAMPLE_RAW);
	if (mode == PG_MODE_FILTER)
		totals->unsplit_events +=
			(session->settings.sampling & PERFGATE_SAMPLING_SPLIT) && !weak->was_split;
	else if (mode != PG_MODE_TRIGGER && mode != PG_MODE_NONE &&
		 (session->settings.sampling || session->settings.contexts))
		totals->unfiltered_events +=
			is_sampling_event(weak->root) && !pg_is_passive(weak->root);
}

/* For an event that is leaving. */
void pg_totals_keep(struct pg_event *weak)
{
	/* Only this function changes those sums, and the mutex lets one task in. */
	pg_totals_add(raw_cpu_ptr(weak->session->counters), weak);
}

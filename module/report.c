// SPDX-License-Identifier: GPL-2.0-only
/* Puts a session's statistics into the structs of the ABI. Task context, under session->mutex. */
#include "locks.h"
#include "report.h"
#include "watch.h"
#include "wish.h"

#define TRIAL_LIFETIME (2 * HZ)

/* perf opens some events only to see whether it can, and closes them at once. */
static bool is_trial(struct pg_event *weak)
{
	/* A sibling is started through its leader. */
	bool used = READ_ONCE(weak->used) || READ_ONCE(weak->leader->used);

	return !used && pg_event_is_closed(weak) &&
	       time_before(jiffies, weak->birth + TRIAL_LIFETIME) &&
	       pg_stats_calls(weak->session) == weak->calls_at_birth;
}

static bool has_sideband(struct perf_event *root)
{
	return root->attr.mmap || root->attr.mmap2 || root->attr.comm || root->attr.task;
}

void pg_report_add_event(struct pg_totals *totals, struct pg_event *weak)
{
	struct pg_session *session = weak->session;
	enum pg_mode mode = weak->mode;

	if (is_trial(weak))
		return;
	totals->filtered_events += mode == PG_MODE_FILTER;
	totals->switched_events += mode == PG_MODE_SWITCH || mode == PG_MODE_RIDE;
	totals->trigger_events += mode == PG_MODE_TRIGGER;
	totals->sideband_events += mode == PG_MODE_SWITCH && has_sideband(weak->root);
	totals->ungated_cpu_wide += mode == PG_MODE_UNGATED_CPU_WIDE;
	totals->ungated_bpf += mode == PG_MODE_UNGATED_BPF;
	if (mode == PG_MODE_FILTER)
		totals->unsplit_events +=
			(session->sampling & PERFGATE_SAMPLING_SPLIT) && !weak->was_split;
	else if (mode != PG_MODE_TRIGGER && mode != PG_MODE_NONE &&
		 (session->sampling || session->contexts))
		totals->unfiltered_events +=
			is_sampling_event(weak->root) && !pg_event_is_passive(weak->root);
}

static void report_settings(struct pg_session *session, struct perfgate_stats *out)
{
	out->id = session->id;
	out->pid = pid_vnr(session->creator);
	out->uid = from_kuid_munged(current_user_ns(), session->cred->uid);
	strscpy(out->comm, session->comm, sizeof(out->comm));
	out->config_flags = (session->any_process ? PERFGATE_CONFIG_ANY_PROCESS : 0) |
			    (session->ignores_calls ? PERFGATE_CONFIG_IGNORE_CALLS : 0) |
			    (session->ignores_triggers ? PERFGATE_CONFIG_IGNORE_TRIGGERS : 0) |
			    (session->has_proxies ? PERFGATE_CONFIG_PROXY_CALLS : 0);
	out->sampling_flags = session->sampling;
	out->sampling_contexts = session->contexts;
	out->scope = session->scope;
	out->start = session->start_open ? PERFGATE_START_OPEN : PERFGATE_START_CLOSED;
}

static void report_events(struct pg_session *session, struct perfgate_stats *out)
{
	struct pg_totals totals = session->stats.totals;
	struct pg_event *weak;

	list_for_each_entry(weak, &session->events, in_session) {
		pg_report_add_event(&totals, weak);
		cond_resched();
	}
	out->events = session->nr_events;
	out->filtered_events = totals.filtered_events;
	out->switched_events = totals.switched_events;
	out->trigger_events = totals.trigger_events;
	out->sideband_events = totals.sideband_events;
	out->ungated_cpu_wide = totals.ungated_cpu_wide;
	out->ungated_bpf = totals.ungated_bpf;
	out->ungated_foreign = totals.ungated_foreign;
	out->ungated_limit = totals.ungated_limit;
	out->ungated_group = totals.ungated_group;
	out->unfiltered_events = totals.unfiltered_events;
	out->unsplit_events = totals.unsplit_events;
	out->untimed_cgroup_events = totals.untimed_cgroup_events;
}

static void report_cpus(struct pg_stats *stats, struct perfgate_stats *out)
{
	int cpu, i;

	for_each_possible_cpu(cpu) {
		struct pg_cpu_stats *counts = per_cpu_ptr(stats->cpu, cpu);

		out->calls += READ_ONCE(counts->calls);
		out->regions += READ_ONCE(counts->regions);
		out->samples_kept += READ_ONCE(counts->samples_kept);
		out->samples_dropped += READ_ONCE(counts->samples_dropped);
		out->multiplexed_samples += READ_ONCE(counts->multiplexed_samples);
		out->unscaled_samples += READ_ONCE(counts->unscaled_samples);
		for (i = 0; i < PERFGATE_NR_CONTEXTS; i++)
			out->context_samples[i] += READ_ONCE(counts->context_samples[i]);
		out->unheard_hits += READ_ONCE(counts->unheard_hits);
		out->switch_ns += READ_ONCE(counts->switch_ns);
		out->awake_open_ns += READ_ONCE(counts->awake_open_ns);
		out->nested_regions += READ_ONCE(counts->nested_regions);
		out->abandoned_functions += READ_ONCE(counts->abandoned_functions);
	}
}

static void report_tasks(struct pg_session *session, struct perfgate_stats *out)
{
	rcu_read_lock();
	raw_spin_lock_irq(&pg_tasks_lock);
	pg_census_report(session, out);
	out->open_regions = pg_pairing_open_regions(session, pg_wish_stamp());
	out->old_tasks = session->stats.old_tasks;
	raw_spin_unlock_irq(&pg_tasks_lock);
	rcu_read_unlock();
	out->split_processes = atomic64_read(&session->stats.split_processes);
}

static bool has_opened(struct pg_session *session, struct perfgate_stats *out)
{
	/* Such a session starts with gates that no watch accounts for. */
	bool wide = session->scope == PERFGATE_SCOPE_ALL || !list_empty(&session->in_wide);

	return session->stats.seen_open || out->regions || out->samples_kept ||
	       (wide && session->start_open);
}

/* @out must be zeroed. */
void pg_report_stats(struct pg_session *session, struct perfgate_stats *out)
{
	struct pg_stats *stats = &session->stats;
	unsigned long flags;

	lockdep_assert_held(&session->mutex);
	report_settings(session, out);
	report_events(session, out);
	report_cpus(stats, out);
	report_tasks(session, out);

	flags = pg_session_lock(session);
	pg_stats_tick(session);
	out->open_ns = stats->open_ns;
	out->task_open_ns = stats->task_open_ns;
	if (session->scope == PERFGATE_SCOPE_ALL)
		out->awake_open_ns = stats->task_open_ns;
	out->late_moves = stats->late_moves;
	out->lost_regions = stats->lost_regions;
	if (has_opened(session, out))
		out->state |= PERFGATE_STATE_OPENED;
	pg_session_unlock(session, flags);

	out->missed = pg_stats_missed(session);
	out->missed_locks = pg_locks_missed() - stats->missed_locks_before;
	out->before_first_call_ns = READ_ONCE(stats->before_first_call_ns);
	if (READ_ONCE(stats->idle_first_call))
		out->state |= PERFGATE_STATE_IDLE_FIRST_CALL;
	if (stats->disarmed)
		out->state |= PERFGATE_STATE_DISARMED;
	if (pg_pairing_has_two_sources(session))
		out->state |= PERFGATE_STATE_TWO_SOURCES;
	if (session->adopting)
		out->state |= PERFGATE_STATE_ADOPTING;
}

void pg_report_openers(struct pg_session *session, struct perfgate_openers *out)
{
	unsigned long flags = pg_session_lock(session);

	out->count = session->stats.nr_openers;
	out->more = session->stats.more_openers;
	memcpy(out->opener, session->stats.openers, sizeof(out->opener));
	pg_session_unlock(session, flags);
}

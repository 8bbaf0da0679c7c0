// SPDX-License-Identifier: GPL-2.0-only
/* Gathers a session's statistics from each part, for the ABI. Task context, under session->mutex. */
#include "gate/census.h"
#include "gate/deaths.h"
#include "gate/names.h"
#include "gate/open_time.h"
#include "region/left_open.h"
#include "region/misuse.h"
#include "tally/store.h"
#include "sample/lock_acquire.h"
#include "attach/settings.h"
#include "attach/totals.h"
#include "report.h"

static void report_creator(struct pg_session *session, struct perfgate_stats *out)
{
	out->id = session->id;
	out->pid = pid_vnr(session->creator);
	out->uid = from_kuid_munged(current_user_ns(), session->cred->uid);
	strscpy(out->comm, session->comm, sizeof(out->comm));
}

static void report_counters(struct pg_session *session, struct perfgate_stats *out)
{
	struct pg_event *weak;
	int cpu;

	list_for_each_entry(weak, &session->events, in_session) {
		pg_totals_add(out, weak);
		cond_resched();
	}
	for_each_possible_cpu(cpu)
		pg_counters_report(per_cpu_ptr(session->counters, cpu), out);
	out->events = session->nr_events;
	out->missed += pg_missed_by_module() - session->missed_before;
	out->missed_locks = pg_lock_acquire_missed() - session->missed_locks_before;
}

static void report_tasks(struct pg_session *session, struct perfgate_stats *out)
{
	rcu_read_lock();
	raw_spin_lock_irq(&pg_tasks_lock);
	pg_census_report(session, out);
	pg_names_report(session, out);
	pg_left_open_report(session, out);
	pg_misuse_report(session, out);
	pg_deaths_report(session, out);
	out->open_regions += pg_pairing_open_regions(session);
	raw_spin_unlock_irq(&pg_tasks_lock);
	rcu_read_unlock();
}

/* Such a session starts with open gates that no watch accounts for. */
static bool starts_open_everywhere(struct pg_session *session)
{
	return session->settings.start_open && !session->settings.nr_selected &&
	       (session->settings.one_gate || !list_empty(&session->in_cpu_wide));
}

/* While sampling, markers do not notify, so their regions show only if a sample lands in one. */
static bool has_had_names(struct pg_session *session, const struct perfgate_stats *out)
{
	return (out->state & PERFGATE_STATE_MET_NAMES) && !session->settings.ignores_names &&
	       !session->settings.nr_selected && !pg_session_has_heard(session);
}

/* @out must be zeroed. */
void pg_report_stats(struct pg_session *session, struct perfgate_stats *out)
{
	lockdep_assert_held(&session->mutex);
	report_creator(session, out);
	pg_settings_report(session, out);
	report_counters(session, out);
	report_tasks(session, out);
	out->tally_bytes = session->tallies ? READ_ONCE(session->tallies->bytes) : 0;
	out->selected_seen = READ_ONCE(session->selected_seen);
	out->before_first_call_ns = READ_ONCE(session->moves.before_first_call_ns);

	/* A call opens nothing outside the regions that are selected. */
	if (pg_open_time_report(session, out) || (out->regions && !out->selected) ||
	    out->samples_kept || starts_open_everywhere(session) || has_had_names(session, out))
		out->state |= PERFGATE_STATE_OPENED;
	if (READ_ONCE(session->moves.idle_first_call))
		out->state |= PERFGATE_STATE_IDLE_FIRST_CALL;
	if (session->disarmed)
		out->state |= PERFGATE_STATE_DISARMED;
	if (pg_pairing_has_two_sources(session))
		out->state |= PERFGATE_STATE_TWO_SOURCES;
	if (session->adopting)
		out->state |= PERFGATE_STATE_ADOPTING;
	if (READ_ONCE(session->child_killed))
		out->state |= PERFGATE_STATE_CHILD_KILLED;
}

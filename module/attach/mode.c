// SPDX-License-Identifier: GPL-2.0-only
/* Changes the way in which one event is gated. Task context, under session->mutex. */
#include "gate/cpu_wide.h"
#include "gate/hearing.h"
#include "gate/ties.h"
#include "gate/override.h"
#include "gate/watching.h"
#include "tally/enrol.h"
#include "switch/switch.h"
#include "sample/filter.h"
#include "attach/mode.h"

static bool has_handler(enum pg_mode mode)
{
	return mode == PG_MODE_FILTER || mode == PG_MODE_TRIGGER;
}

/* The new way of gating starts before the old one stops, so that there is no gap. */
void pg_mode_set(struct pg_event *weak, enum pg_mode mode)
{
	struct pg_session *session = weak->session;
	enum pg_mode old = weak->mode;

	lockdep_assert_held(&session->mutex);
	if (mode == old)
		return;
	WRITE_ONCE(weak->mode, mode);
	if (!pg_is_task_bound(weak->root)) {
		pg_cpu_wide_update(weak, old, mode);
		pg_hearing_update_cpu_wide(session);
		pg_ties_update_cpu_wide(session);
	}

	if (mode == PG_MODE_TRIGGER)
		pg_override_allow(session, true);
	/* A trigger keeps its state in a watch, and CPU-wide events give no task one. */
	if (session->has_triggers && !list_empty(&session->cpu_wide_events) &&
	    !session->watches_everyone && !session->ended && pg_watch_broadly(session, true))
		pg_count(session, missed);

	if (!pg_mode_obeys(mode) && pg_mode_obeys(old))
		pg_enrol_leave(weak);
	if (pg_mode_obeys(mode) && !pg_mode_obeys(old))
		pg_enrol_join(weak);
	if (mode == PG_MODE_SWITCH)
		pg_switch_attach(weak);
	if (has_handler(mode))
		pg_filter_attach(weak);
	if (old == PG_MODE_SWITCH)
		pg_switch_detach(weak);
	if (has_handler(old))
		pg_filter_detach(weak);
	if (old == PG_MODE_FILTER)
		pg_switch_finish_refresh(weak);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which threads tell the module when a span begins or ends: those that a session with a use for paths can
 * see. Runs in task context and in tracepoints. A marker's setting is under pg_tasks_lock.
 */
#include "gate/hearing.h"

/* Such sessions with CPU-wide events, which can sample any task. */
static atomic_t hearing_everyone;

/* Call when the task has a new marker or a new watch. */
void pg_hearing_update(struct pg_task *t)
{
	struct pg_marker *marker = pg_task_marker(t);
	bool hears = atomic_read(&hearing_everyone);
	struct pg_watch *watch;

	lockdep_assert_held(&pg_tasks_lock);
	if (!pg_owns_marker(t, marker))
		return;
	hlist_for_each_entry(watch, &t->watches, in_task)
		hears |= pg_hears_spans(watch->session);
	pg_marker_set_hears_spans(marker, hears);
}

static bool update(struct pg_task *t)
{
	pg_hearing_update(t);
	return false;
}

/* The session's number of CPU-wide events has changed. */
void pg_hearing_update_cpu_wide(struct pg_session *session)
{
	bool hears = session->nr_cpu_wide && pg_hears_spans(session);

	lockdep_assert_held(&session->mutex);
	if (hears == session->hears_everyone)
		return;
	session->hears_everyone = hears;
	atomic_add(hears ? 1 : -1, &hearing_everyone);
	pg_tasks_any(update);
}

/* Call once the session has no watch. */
void pg_hearing_end(struct pg_session *session)
{
	if (pg_hears_spans(session))
		pg_tasks_any(update);
}

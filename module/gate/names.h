/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_NAMES_H
#define PG_GATE_NAMES_H

#include "core/watch.h"

#define PG_MARKERS_SEARCHED 256

/* Whether it has too many markers for a sample to look at each. */
static inline bool pg_is_crowded(const struct pg_process *process)
{
	return READ_ONCE(process->nr_markers) > PG_MARKERS_SEARCHED;
}

/* The marker that gives a task its path, in a session's scope, or NULL. Needs RCU. */
static inline struct pg_marker *pg_names_marker(struct pg_session *session, struct pg_task *t)
{
	struct pg_marker *marker = pg_task_marker(t);

	return session->settings.has_followers || pg_owns_marker(t, marker) ? marker : NULL;
}

/* Takes PERFGATE_STATE_* bits. Safe in NMI. */
static inline void pg_names_note(struct pg_session *session, unsigned long state)
{
	if (!(READ_ONCE(session->names_state) & state))
		set_bit(__ffs(state), &session->names_state);
}

bool pg_names_has_path(struct pg_session *session, struct pg_task *t);
bool pg_names_admit_sample(struct pg_session *session, struct pg_task *t);
void pg_names_recount(struct pg_process *process, struct pg_marker *marker);
void pg_names_listen_to(struct pg_process *process);
u32 pg_names_wanted_slots(struct pg_watch *watch);
bool pg_names_set_own_inside(struct pg_watch *watch, bool inside);
unsigned long pg_names_set_inside(struct pg_watch *watch, bool inside);
void pg_names_attach(struct pg_watch *watch);
void pg_names_inherit(struct pg_watch *watch, struct pg_watch *from, bool thread);
void pg_names_meet(struct pg_session *session, struct pg_marker *marker);
void pg_names_report(struct pg_session *session, struct perfgate_stats *out);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a gate, as one session sees it. */
#ifndef PG_GATE_STATE_H
#define PG_GATE_STATE_H

#include "gate/names.h"
#include "gate/setting.h"

/*
 * All of these need RCU, and are safe in NMI. This one takes @setting from pg_gate_setting(), and
 * leaves selected regions to the filter, which reads the sample's path.
 */
static __always_inline bool pg_gate_admits_sample(struct pg_session *session, struct pg_task *t,
						  enum pg_state setting)
{
	if (setting != PG_UNSET)
		return setting == PG_OPEN;
	if (session->settings.one_gate)
		return READ_ONCE(session->all.open);
	return t && !hlist_empty(&t->process->markers) && pg_names_admit_sample(session, t);
}

/* It takes one step however many threads there are, but sees others' names only if they notify. */
static __always_inline bool pg_gate_is_open(struct pg_session *session, struct pg_task *t)
{
	enum pg_state setting;

	if (session->settings.one_gate)
		return READ_ONCE(session->all.open);
	setting = pg_gate_setting(session, t);
	if (setting != PG_UNSET || !t)
		return setting == PG_OPEN;
	return pg_names_has_path(session, t) ||
	       (session->settings.per_process && READ_ONCE(t->process->inside));
}

/* For switched events. The filter reads a sample's path instead. */
static __always_inline bool pg_gate_is_selected(struct pg_session *session, struct pg_task *t)
{
	struct pg_watch *watch;

	if (likely(!session->settings.nr_selected))
		return true;
	watch = t ? pg_watch_find(t, session) : NULL;
	return watch && READ_ONCE(watch->inside);
}

/* What calls and triggers have made of the task's gate; in scope all, of its process's vote. */
static inline enum pg_state pg_gate_own_state(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;
	enum pg_state state = pg_override_state(session, watch->task);

	if (state != PG_UNSET || session->settings.ignores_calls || session->settings.one_gate)
		return state;
	return pg_scope_state(watch->task, session->settings.scope);
}

#endif

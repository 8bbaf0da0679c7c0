/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_SETTING_H
#define PG_GATE_SETTING_H

#include "gate/override.h"
#include "gate/scope.h"

/* A function that is a region ends as one: its return leaves the gate to the names around it. */
static inline bool pg_gate_is_left_to_names(struct pg_session *session)
{
	return pg_session_has_functions(session) && !session->settings.ignores_names &&
	       !session->settings.start_open;
}

/*
 * What calls, triggers and the start make of a task's gate, as one session sees it. PG_UNSET leaves
 * it to names. A task without a record has only the start. Needs RCU, and is safe in NMI.
 */
static __always_inline enum pg_state pg_gate_setting(struct pg_session *session, struct pg_task *t)
{
	enum pg_state state = PG_UNSET;

	if (session->settings.one_gate) {
		if (READ_ONCE(session->all.voted))
			return READ_ONCE(session->all.open_votes) ? PG_OPEN : PG_CLOSED;
	} else if (t) {
		if (unlikely(READ_ONCE(session->has_triggers)))
			state = pg_override_state(session, t);
		if (state == PG_CLOSED && pg_gate_is_left_to_names(session))
			state = PG_UNSET;
		if (state == PG_UNSET && likely(!session->settings.ignores_calls))
			state = pg_scope_state(t, session->settings.scope);
	}
	if (state != PG_UNSET)
		return state;
	if (session->settings.start_open)
		return PG_OPEN;
	return session->settings.ignores_names ? PG_CLOSED : PG_UNSET;
}

#endif

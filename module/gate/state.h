/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a gate, as one session sees it. */
#ifndef PG_GATE_STATE_H
#define PG_GATE_STATE_H

#include "gate/override.h"
#include "gate/scope.h"

/* A task without a record has an unset gate. Needs RCU, and is safe in NMI. */
static __always_inline bool pg_gate_is_open(struct pg_session *session, struct pg_task *t)
{
	enum pg_state state = PG_UNSET;

	if (session->settings.one_gate)
		return READ_ONCE(session->all.open);
	if (t && unlikely(READ_ONCE(session->has_triggers)))
		state = pg_override_state(session, t);
	if (t && state == PG_UNSET && likely(!session->settings.ignores_calls))
		state = pg_scope_state(t, session->settings.scope);
	return state == PG_UNSET ? session->settings.start_open : state == PG_OPEN;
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

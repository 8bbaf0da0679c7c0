/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_H
#define PG_GATE_H

#include "move.h"

/* The state that calls have given a task's gate in a scope. Needs RCU. */
static __always_inline enum pg_state pg_gate_state(struct pg_task *t, unsigned int scope)
{
	switch (scope) {
	case PERFGATE_SCOPE_TEAM:
		return READ_ONCE(pg_task_leader(t)->team);
	case PERFGATE_SCOPE_THREAD:
		return READ_ONCE(t->thread);
	default:
		return atomic_read(&t->process->gate) & PG_STATE_MASK;
	}
}

/* A task without a record has an unset gate. Needs RCU, and is safe in NMI. */
static __always_inline bool pg_gate_is_open(struct pg_session *session, struct pg_task *t)
{
	enum pg_state state = PG_UNSET;

	if (session->scope == PERFGATE_SCOPE_ALL)
		return READ_ONCE(session->all_open);
	if (t && unlikely(READ_ONCE(session->has_triggers)))
		state = pg_move_state(session, t);
	if (t && state == PG_UNSET && likely(!session->ignores_calls))
		state = pg_gate_state(t, session->scope);
	return state == PG_UNSET ? session->start_open : state == PG_OPEN;
}

/* What calls and triggers have made of the task's gate; in scope all, of its process's vote. */
static inline enum pg_state pg_gate_own_state(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;
	enum pg_state state = pg_move_state(session, watch->task);

	if (state != PG_UNSET || session->ignores_calls || session->scope == PERFGATE_SCOPE_ALL)
		return state;
	return pg_gate_state(watch->task, session->scope);
}

struct kprobe;

int pg_gate_on_open(struct kprobe *probe, struct pt_regs *regs);
int pg_gate_on_close(struct kprobe *probe, struct pt_regs *regs);
void pg_gate_reset(struct pg_task *t);

#endif

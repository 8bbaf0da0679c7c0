// SPDX-License-Identifier: GPL-2.0-only
/*
 * Notes the regions that a thread leaves open when it, or its process, exits with no signal.
 * Runs in a probe at the start of the exit, while names can still be read, and takes pg_tasks_lock.
 */
#include "compat/signal.h"
#include "gate/deaths.h"
#include "gate/pairing.h"
#include "gate/state.h"
#include "region/left_open.h"
#include "region/path.h"
#include "region/span.h"

/* The address of the innermost name, if the task has pushed that itself. */
static u64 own_name(struct pg_task *t)
{
	struct pg_marker *marker = pg_task_marker(t);
	struct pg_span_head span;
	unsigned int slots;
	u64 name;

	if (!pg_owns_marker(t, marker) || !pg_marker_extent(marker).live ||
	    marker->exec_id != current->self_exec_id)
		return 0;
	slots = pg_slots_in_use(READ_ONCE(marker->block->state));
	if (!slots)
		return 0;
	name = READ_ONCE(marker->block->name[slots - 1]);
	if (name == marker->inherited[slots - 1])
		return 0;
	if (!pg_span_is_in_slot(name))
		return name;
	return pg_span_peek(&span, marker, name) && span.check == PERFGATE_SPAN_OPEN ? span.name :
										       0;
}

static void note_name(struct pg_session *session, u64 address)
{
	struct pg_left_open *left = &session->left_open;
	char name[PERFGATE_MAX_NAME + 1];
	unsigned long flags;
	int length = pg_path_may_read_current(session) ? pg_path_peek_name(name, address) : 0;

	raw_spin_lock_irqsave(&pg_tasks_lock, flags);
	if (!left->names++ && length > 0)
		memcpy(left->name, name, min(length, PERFGATE_MAX_NAME));
	raw_spin_unlock_irqrestore(&pg_tasks_lock, flags);
}

/* Another thread can still close a gate that they share. */
static bool leaves_gate_open(struct pg_watch *watch)
{
	if (READ_ONCE(watch->pairing.hit) != PG_UNSET || !pg_pairing_holds_open(watch))
		return false;
	return !watch->shared || (pg_gate_own_state(watch) == PG_OPEN && pg_process_is_ending());
}

static void note_call(struct pg_session *session)
{
	struct pg_left_open *left = &session->left_open;
	unsigned long flags;

	raw_spin_lock_irqsave(&pg_tasks_lock, flags);
	if (!left->calls++)
		memcpy(left->comm, current->comm, sizeof(left->comm) - 1);
	raw_spin_unlock_irqrestore(&pg_tasks_lock, flags);
}

/* @code is the wait status. A thread that another's exec ends has no signal in it either. Needs RCU. */
void pg_left_open_exit(long code)
{
	struct pg_task *t = pg_task_find(current);
	struct pg_watch *watch;
	u64 name;

	if (!t || hlist_empty(&t->watches) || (code & 0x7f) || pg_exec_is_ending_threads())
		return;
	name = own_name(t);
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		if (name)
			note_name(watch->session, name);
		if (leaves_gate_open(watch))
			note_call(watch->session);
	}
}

void pg_left_open_report(struct pg_session *session, struct perfgate_stats *out)
{
	const struct pg_left_open *left = &session->left_open;

	lockdep_assert_held(&pg_tasks_lock);
	out->left_open_calls = left->calls;
	out->left_open_names = left->names;
	memcpy(out->left_open_comm, left->comm, sizeof(left->comm));
	memcpy(out->left_open_name, left->name, sizeof(left->name));
}

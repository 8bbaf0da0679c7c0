// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gate state that belongs to one session: what its triggers did, which hides the task's own gate
 * until the next call, and in scope all each process's vote.
 * Runs in probes, tracepoints and interrupts, under RCU. Written under session->lock.
 */
#include "gate.h"
#include "move.h"
#include "work.h"

/* A search among a task's makers runs with interrupts off, once for each member of a team. */
#define MAX_MAKERS 64

static u8 *slot(struct pg_watch *watch)
{
	return watch->shared ? &watch->shared->moved : &watch->moved;
}

/* A task that has not moved its gate in scope team has that of the nearest maker who has. */
enum pg_state pg_move_state(struct pg_session *session, struct pg_task *t)
{
	enum pg_state state = PG_UNSET;
	int makers = 0;

	while (t && state == PG_UNSET) {
		bool follows = session->ignores_calls || !pg_task_is_leader(t);
		struct pg_task *maker = follows ? pg_task_maker(t) : NULL;
		struct pg_watch *watch;

		if (makers++ > MAX_MAKERS) {
			pg_stats_miss(session);
			break;
		}
		/* A dying maker leaves its state to this task before it unlinks itself. */
		smp_rmb();
		watch = pg_watch_find(t, session);
		if (watch)
			state = READ_ONCE(*slot(watch));
		else if (session->ignores_calls)
			break;
		t = session->scope == PERFGATE_SCOPE_TEAM ? maker : NULL;
	}
	return state;
}

static void set(struct pg_watch *watch, enum pg_state state)
{
	struct pg_session *session = watch->session;
	enum pg_state old = *slot(watch);

	lockdep_assert_held(&session->lock);
	WRITE_ONCE(*slot(watch), state);
	if (session->scope != PERFGATE_SCOPE_ALL)
		return;
	session->open_votes += (state == PG_OPEN) - (old == PG_OPEN);
	session->voted |= state != PG_UNSET;
	if (session->voted)
		WRITE_ONCE(session->all_open, session->open_votes > 0);
}

/* What it takes for the session's switched events to follow a move. */
static unsigned long follow_up(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;

	/* Either this sees an event that is being attached or switched, or that sees the move. */
	smp_mb();
	if (!READ_ONCE(session->nr_switched))
		return 0;
	switch (session->scope) {
	case PERFGATE_SCOPE_TEAM:
		if (session->ignores_calls && !list_empty(&watch->task->made))
			return PG_TODO_MATCH | PG_TODO_KICK_DESCENDANTS;
		return PG_TODO_MATCH |
		       (READ_ONCE(watch->task->has_followers) ? PG_TODO_KICK_TEAM : 0);
	case PERFGATE_SCOPE_THREAD:
		return PG_TODO_MATCH;
	case PERFGATE_SCOPE_PROCESS:
		return PG_TODO_MATCH | PG_TODO_KICK_PROCESS;
	default:
		if (READ_ONCE(session->applied) ==
		    (READ_ONCE(session->all_open) ? PG_OPEN : PG_CLOSED))
			return 0;
		WRITE_ONCE(watch->dirty, true);
		return PG_TODO_SESSIONS;
	}
}

unsigned long pg_move_call(struct pg_watch *watch, enum pg_state state, enum pg_state *was)
{
	struct pg_session *session = watch->session;
	unsigned long flags = pg_session_lock(session);

	*was = *slot(watch);
	set(watch, session->scope == PERFGATE_SCOPE_ALL ? state : PG_UNSET);
	pg_session_unlock(session, flags);
	return follow_up(watch);
}

static void enter(struct pg_watch *watch, unsigned long sp)
{
	if (watch->shared && !watch->frame)
		watch->shared->inside++;
	watch->frame = sp;
	set(watch, PG_OPEN);
}

static void leave(struct pg_watch *watch, enum pg_state state)
{
	watch->frame = 0;
	if (!watch->shared || !--watch->shared->inside)
		set(watch, state);
}

/*
 * Depth is told by the stack pointer and not by counting, since the kernel drops return probes
 * past 64 levels and longjmp skips them. A signal handler's own stack can lie anywhere.
 */
static bool is_nested(struct pg_watch *watch, unsigned long sp)
{
	return watch->frame &&
	       (sp < watch->frame || (__on_sig_stack(sp) && !__on_sig_stack(watch->frame)));
}

static bool obeyed_open(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;

	if (session->scope == PERFGATE_SCOPE_ALL)
		return READ_ONCE(session->aim_open);
	return watch->counted_open;
}

static unsigned long pair(struct pg_watch *watch, u32 role, bool was_open)
{
	bool opens = role == PERFGATE_ROLE_OPEN || role == PERFGATE_ROLE_ENTER;
	enum pg_state state = opens ? PG_OPEN : PG_CLOSED;
	/* A function's entry and return always pair, in a child that was forked inside it too. */
	bool held = role >= PERFGATE_ROLE_ENTER ? !opens : pg_pairing_holds_open(watch);

	WRITE_ONCE(watch->pairing.hit, state);
	WRITE_ONCE(watch->pairing.opens, watch->pairing.opens + opens);
	return pg_pairing_move(watch, PG_BY_TRIGGER, state, held, was_open);
}

/* Returns whether the hit is the entry to an outermost function, or its return. */
static bool is_outermost(struct pg_watch *watch, u32 role, unsigned long sp)
{
	if (role == PERFGATE_ROLE_JUMP) {
		watch->pairing.jumped |= watch->frame != 0;
		return false;
	}
	if (is_nested(watch, sp))
		return false;
	if (role == PERFGATE_ROLE_ENTER) {
		pg_pairing_enter(watch, sp);
		return true;
	}
	pg_pairing_leave(watch);
	return watch->frame;
}

unsigned long pg_move_trigger(struct pg_watch *watch, u32 role, unsigned long sp, bool in_kernel)
{
	struct pg_session *session = watch->session;
	bool was_open, is_open, began, was_set_open;
	unsigned long flags, todo;

	if (role >= PERFGATE_ROLE_ENTER && !is_outermost(watch, role, sp))
		return 0;

	flags = pg_session_lock(session);
	was_open = pg_gate_is_open(session, watch->task);
	was_set_open = pg_gate_own_state(watch) == PG_OPEN;
	began = *slot(watch) != PG_OPEN;
	if (role == PERFGATE_ROLE_ENTER)
		enter(watch, sp);
	else if (role == PERFGATE_ROLE_LEAVE)
		leave(watch, PG_CLOSED);
	else
		set(watch, role == PERFGATE_ROLE_OPEN ? PG_OPEN : PG_CLOSED);
	began &= *slot(watch) == PG_OPEN;
	is_open = pg_gate_is_open(session, watch->task);
	if (in_kernel && was_open != is_open && READ_ONCE(session->nr_switched)) {
		session->stats.late_moves++;
		session->stats.lost_regions += was_open && !obeyed_open(watch);
	}
	pg_session_unlock(session, flags);

	if (!pg_session_has_heard(session))
		pg_stats_first_call(session, false);
	pg_watch_count_move(watch, began);
	todo = pair(watch, role, was_set_open);
	/* Another task may have made the same change, and not yet have told this one. */
	return todo | (was_open != is_open || !in_kernel ? follow_up(watch) : 0);
}

/* The functions that the task was inside will never return. */
static unsigned long abandon_frame(struct pg_watch *watch, enum pg_state state)
{
	unsigned long flags;

	pg_pairing_lose_frame(watch);
	if (!watch->frame)
		return 0;
	WRITE_ONCE(watch->pairing.hit, state);
	flags = pg_session_lock(watch->session);
	leave(watch, state);
	pg_session_unlock(watch->session, flags);
	return follow_up(watch);
}

/* A program that is started from inside a function goes on to follow its maker. */
unsigned long pg_move_exec(struct pg_watch *watch)
{
	return abandon_frame(watch,
			     watch->session->scope == PERFGATE_SCOPE_TEAM ? PG_UNSET : PG_CLOSED);
}

unsigned long pg_move_exit(struct pg_watch *watch)
{
	unsigned long todo = abandon_frame(watch, PG_CLOSED);
	struct pg_session *session = watch->session;
	unsigned long flags;
	bool withdraws;

	if (!watch->shared)
		return todo;
	flags = pg_session_lock(session);
	withdraws = !--watch->shared->live && session->scope == PERFGATE_SCOPE_ALL;
	if (withdraws)
		set(watch, PG_UNSET);
	pg_session_unlock(session, flags);
	return withdraws ? follow_up(watch) : todo;
}

void pg_move_fork(struct pg_watch *watch, struct pg_watch *from, u64 clone_flags)
{
	/* A child with its maker's stack returns through the same functions. */
	bool same_stack = !(clone_flags & CLONE_VM) || (clone_flags & CLONE_VFORK);
	struct pg_session *session = watch->session;
	unsigned long flags;

	if (!READ_ONCE(session->has_triggers))
		return;
	flags = pg_session_lock(session);
	if (from->frame && same_stack && *slot(from) == PG_OPEN)
		enter(watch, from->frame);
	else if (session->scope == PERFGATE_SCOPE_THREAD)
		set(watch, from->frame ? PG_CLOSED : from->moved);
	else if (session->scope == PERFGATE_SCOPE_PROCESS && watch->shared != from->shared)
		set(watch, from->shared->inside ? PG_CLOSED : from->shared->moved);
	pg_session_unlock(session, flags);
}

/* Those who follow a task's triggers keep its last state when its record goes. */
void pg_move_bequeath(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;
	struct pg_task *made;
	unsigned long flags;

	lockdep_assert_held(&pg_tasks_lock);
	if (session->scope != PERFGATE_SCOPE_TEAM || watch->moved == PG_UNSET)
		return;
	flags = pg_session_lock(session);
	list_for_each_entry(made, &watch->task->made, in_maker) {
		struct pg_watch *heir = pg_watch_find(made, session);

		if (heir && heir->moved == PG_UNSET &&
		    (session->ignores_calls || !pg_task_is_leader(made)))
			set(heir, watch->moved);
	}
	pg_session_unlock(session, flags);
}

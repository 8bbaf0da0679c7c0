// SPDX-License-Identifier: GPL-2.0-only
/*
 * A call. It moves the caller's gates for every scope at once, whether or not anyone is watching.
 * Runs in a probe, under RCU. Only a task's first call takes a lock.
 */
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

#include "compat/rcu.h"
#include "gate.h"
#include "work.h"

/* What a call found: two bits for each scope. Packed, since a call's cost is counted in instructions. */
#define WAS(scope, state) ((state) << (2 * (scope)))
#define WAS_FOLLOWER BIT(2 * PERFGATE_SCOPE_ALL)

static __always_inline enum pg_state state_in(unsigned int was, unsigned int scope)
{
	return (was >> (2 * scope)) & PG_STATE_MASK;
}

static unsigned int take_the_lead(struct pg_task *t, enum pg_state state)
{
	unsigned int was = READ_ONCE(pg_task_leader(t)->team);
	unsigned long flags;

	/* Under the lock even for a leader, which its own leader's death may be making it now. */
	raw_spin_lock_irqsave(&pg_tasks_lock, flags);
	pg_task_lead(t, state);
	WRITE_ONCE(t->uncalled, state == PG_UNSET);
	raw_spin_unlock_irqrestore(&pg_tasks_lock, flags);
	return WAS(PERFGATE_SCOPE_TEAM, was) | WAS_FOLLOWER;
}

static __always_inline unsigned int move_process(struct pg_process *process, enum pg_state state)
{
	int old = atomic_read(&process->gate);

	while ((old & PG_STATE_MASK) != state &&
	       !atomic_try_cmpxchg(&process->gate, &old, (old | PG_STATE_MASK) + 1 + state))
		;
	return WAS(PERFGATE_SCOPE_PROCESS, old & PG_STATE_MASK);
}

static __always_inline unsigned int move_other_gates(struct pg_task *t, enum pg_state state)
{
	unsigned int was = WAS(PERFGATE_SCOPE_THREAD, t->thread);

	WRITE_ONCE(t->thread, state);
	if (state == PG_OPEN)
		WRITE_ONCE(t->opens, t->opens + 1);
	return was | move_process(t->process, state);
}

/*
 * A call that changes nothing still kicks if the call that made the change may not have got that
 * far: the old leader's, or another thread's.
 */
static __always_inline unsigned long kicks(struct pg_task *t, enum pg_state state, unsigned int was,
					   bool first)
{
	struct pg_process *process = t->process;
	unsigned long todo = 0;

	if (unlikely(READ_ONCE(t->team_switched)) && READ_ONCE(t->has_followers) &&
	    (state_in(was, PERFGATE_SCOPE_TEAM) != state || first))
		todo |= PG_TODO_KICK_TEAM;
	if (unlikely(READ_ONCE(process->switched)) &&
	    READ_ONCE(process->settled) != atomic_read(&process->gate))
		todo |= PG_TODO_KICK_PROCESS | PG_TODO_MATCH;
	return todo;
}

static bool is_proxy(void)
{
	unsigned long arguments[6];

	syscall_get_arguments(current, task_pt_regs(current), arguments);
	return arguments[1] == PERFGATE_PROXY_CALL;
}

static unsigned long pair(struct pg_watch *watch, enum pg_source source, enum pg_state state,
			  unsigned int was, enum pg_state old)
{
	enum pg_state own = watch->pairing.hit;

	if (own == PG_UNSET && !(was & WAS_FOLLOWER))
		own = state_in(was, PERFGATE_SCOPE_THREAD);
	WRITE_ONCE(watch->pairing.hit, PG_UNSET);
	return pg_pairing_move(watch, source, state, own == PG_OPEN, old == PG_OPEN);
}

/* The whole of what a session makes of a call. Returns what the caller has to do for it. */
static noinline unsigned long tell(struct pg_watch *watch, enum pg_state state, unsigned int was)
{
	struct pg_session *session = watch->session;
	bool takes_over = (was & WAS_FOLLOWER) && session->scope == PERFGATE_SCOPE_TEAM;
	bool proxy = session->has_proxies && state != PG_UNSET && is_proxy();
	enum pg_state old = PG_UNSET;
	unsigned long todo = 0;

	if (session->ignores_calls) {
		if (!proxy || !watch->task)
			return 0;
		return pg_move_trigger(watch,
				       state == PG_OPEN ? PERFGATE_ROLE_OPEN : PERFGATE_ROLE_CLOSE,
				       0, false);
	}
	if (watch->task && test_bit(PG_UNUSUAL_OWN_STATE, &session->unusual))
		todo = pg_move_call(watch, state, &old);
	if (old == PG_UNSET && session->scope != PERFGATE_SCOPE_ALL)
		old = state_in(was, session->scope);
	if (session->scope != PERFGATE_SCOPE_ALL && pg_watch_is_switched(watch) &&
	    (old != state || takes_over))
		todo |= PG_TODO_MATCH;
	if (state == PG_UNSET)
		return todo;

	if (!pg_session_has_heard(session))
		pg_stats_first_call(session,
				    old == PG_UNSET && (state == PG_OPEN) == session->start_open);
	pg_watch_count_move(watch, state == PG_OPEN && (old != PG_OPEN || takes_over));
	return todo | pair(watch, proxy ? PG_BY_TRIGGER : PG_BY_CALL, state, was, old);
}

/* The usual case of tell(): a later call that moves a gate which only calls move. */
static __always_inline unsigned long tell_quickly(struct pg_watch *watch, enum pg_state state,
						  unsigned int was)
{
	struct pg_session *session = watch->session;
	bool switches;

	/* Open and closed have a bit each. */
	if (unlikely(READ_ONCE(session->unusual) || (state_in(was, session->scope) & state)))
		return tell(watch, state, was);
	switches = pg_watch_is_switched(watch);
	pg_watch_count_move(watch, state == PG_OPEN);
	return switches ? PG_TODO_MATCH : 0;
}

/* These hear tasks that they have no watch on, so each is told through a blank one. */
static noinline unsigned long tell_wide_sessions(struct pg_task *t, enum pg_state state,
						 unsigned int was)
{
	struct pg_session *session;
	unsigned long todo = 0;

	list_for_each_entry_rcu(session, &pg_wide_sessions, in_wide) {
		if (!pg_watch_find(t, session) && pg_session_covers_current(session))
			todo |= tell(&(struct pg_watch){ .session = session }, state, was);
	}
	return todo;
}

/* All that follows the move of the team's gate. */
static __always_inline void finish(struct pg_task *t, enum pg_state state, unsigned int was,
				   bool first)
{
	struct pg_watch *watch;
	unsigned long todo;

	was |= move_other_gates(t, state);
	/* Either this sees a session that is being attached, or that sees the new gates. */
	smp_mb();
	todo = kicks(t, state, was, first);
	hlist_for_each_entry_rcu(watch, &t->watches, in_task)
		todo |= first ? tell(watch, state, was) : tell_quickly(watch, state, was);
	if (unlikely(!list_empty(&pg_wide_sessions)))
		todo |= tell_wide_sessions(t, state, was);
	if (todo)
		pg_work_defer(t, todo);
}

static __always_inline void later_call(struct pg_task *t, enum pg_state state)
{
	enum pg_state team = t->team;

	WRITE_ONCE(t->team, state);
	finish(t, state, WAS(PERFGATE_SCOPE_TEAM, team), false);
}

static noinline void first_call(struct pg_task *t, enum pg_state state)
{
	finish(t, state, take_the_lead(t, state), true);
}

static noinline void unusual_call(struct pg_task *t, enum pg_state state)
{
	if (!t) {
		pg_stats_lose_task();
		return;
	}
	if (t->uncalled)
		first_call(t, state);
	else
		later_call(t, state);
	if (READ_ONCE(t->owns_switched))
		pg_work_defer(t, PG_TODO_OWN_EVENTS);
}

static __always_inline void call(enum pg_state state)
{
	struct pg_task *t = pg_task_find(current);

	if (unlikely(!t || READ_ONCE(t->unusual)))
		unusual_call(t, state);
	else
		later_call(t, state);
}

int pg_gate_on_open(struct kprobe *probe, struct pt_regs *regs)
{
	pg_probe_enter();
	call(PG_OPEN);
	pg_probe_leave();
	return 0;
}

int pg_gate_on_close(struct kprobe *probe, struct pt_regs *regs)
{
	pg_probe_enter();
	call(PG_CLOSED);
	pg_probe_leave();
	return 0;
}

/* Gives the current task a fresh gate, as if it had no history. Needs RCU. */
void pg_gate_reset(struct pg_task *t)
{
	WRITE_ONCE(t->old, false);
	first_call(t, PG_UNSET);
}

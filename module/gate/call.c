// SPDX-License-Identifier: GPL-2.0-only
/*
 * A call. It moves the caller's gates for every scope at once, whether or not anyone is watching, and
 * then tells the sessions. Runs in a probe, under RCU. Only a task's first call takes a lock.
 */
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

#include "compat/rcu.h"
#include "gate/call.h"
#include "gate/census.h"
#include "gate/cpu_wide.h"
#include "gate/moves.h"
#include "gate/state.h"
#include "gate/trigger.h"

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

	if (own == PG_UNSET && !(was & PG_WAS_FOLLOWER))
		own = pg_was_in(was, PERFGATE_SCOPE_THREAD);
	pg_pairing_set_hit(watch, PG_UNSET);
	return pg_census_move(watch, source, state, own == PG_OPEN, old == PG_OPEN);
}

/* The whole of what a session makes of a call. Returns what the caller has to do for it. */
static noinline unsigned long tell(struct pg_watch *watch, enum pg_state state, unsigned int was)
{
	struct pg_session *session = watch->session;
	bool takes_over = (was & PG_WAS_FOLLOWER) && session->settings.has_followers;
	bool proxy = session->settings.has_proxies && state != PG_UNSET && is_proxy();
	enum pg_state old = PG_UNSET;
	unsigned long todo = 0;

	if (session->settings.ignores_calls) {
		if (!proxy || !watch->task)
			return 0;
		return pg_trigger_move(watch,
				       state == PG_OPEN ? PERFGATE_ROLE_OPEN : PERFGATE_ROLE_CLOSE,
				       0, false);
	}
	if (watch->task && test_bit(PG_UNUSUAL_OVERRIDES, &session->unusual))
		todo = pg_override_call(watch, state, &old);
	if (old == PG_UNSET && !session->settings.one_gate)
		old = pg_was_in(was, session->settings.scope);
	if (!session->settings.one_gate && pg_watch_is_switched(watch) &&
	    (old != state || takes_over))
		todo |= PG_TODO_MATCH;
	if (state == PG_UNSET)
		return todo;

	if (!pg_session_has_heard(session))
		pg_moves_note_first(session,
				    old == PG_UNSET &&
					    (state == PG_OPEN) == session->settings.start_open);
	pg_moves_count(watch, state == PG_OPEN && (old != PG_OPEN || takes_over));
	todo |= pg_moves_bracket(watch, state == PG_OPEN);
	return todo | pair(watch, proxy ? PG_BY_TRIGGER : PG_BY_CALL, state, was, old);
}

/* Whether a close of a closed gate has nothing to tell the pairing or the census. */
static __always_inline bool is_plain_repeat(struct pg_watch *watch, unsigned int was)
{
	return pg_was_in(was, PERFGATE_SCOPE_THREAD) == PG_CLOSED && !watch->pairing.depth &&
	       READ_ONCE(watch->session->census.strays) <= 0;
}

/* The usual case of tell(): a later call that moves a gate which only calls move. False for any other. */
static __always_inline bool tell_quickly(struct pg_watch *watch, enum pg_state state,
					 unsigned int was, unsigned long *todo)
{
	struct pg_session *session = watch->session;

	if (unlikely(READ_ONCE(session->unusual) || (state == PG_OPEN && !watch->named)))
		return false;
	/* Open and closed have a bit each. */
	if (unlikely(pg_was_in(was, session->settings.scope) & state)) {
		if (state == PG_OPEN || !is_plain_repeat(watch, was))
			return false;
	} else if (pg_watch_is_switched(watch)) {
		*todo |= PG_TODO_MATCH;
	}
	pg_moves_add(session, state == PG_OPEN);
	return true;
}

/*
 * A session with CPU-wide events hears tasks that it does not watch. tell() needs a watch, so it gets
 * an empty one that lasts for this call.
 */
static noinline unsigned long tell_wide_sessions(struct pg_task *t, enum pg_state state,
						 unsigned int was)
{
	struct pg_session *session;
	unsigned long todo = 0;

	list_for_each_entry_rcu(session, &pg_cpu_wide_sessions, in_cpu_wide) {
		if (!pg_watch_find(t, session) && pg_cpu_wide_covers_current(session))
			todo |= tell(&(struct pg_watch){ .session = session }, state, was);
	}
	return todo;
}

static struct pg_watch *next_watch(struct pg_watch *watch)
{
	return hlist_entry_safe(rcu_dereference_raw(hlist_next_rcu(&watch->in_task)),
				struct pg_watch, in_task);
}

/* The end of any call: tells @watch and those after it, and queues the work. */
static noinline int tell_rest(struct pg_task *t, enum pg_state state, unsigned int was,
			      struct pg_watch *watch, unsigned long todo)
{
	for (; watch; watch = next_watch(watch)) {
		if ((was & PG_WAS_FOLLOWER) || !tell_quickly(watch, state, was, &todo))
			todo |= tell(watch, state, was);
	}
	if (unlikely(!list_empty(&pg_cpu_wide_sessions)))
		todo |= tell_wide_sessions(t, state, was);
	if (todo)
		pg_work_defer(t, todo);
	return 0;
}

static noinline int leave_to_work(struct pg_task *t, unsigned long todo)
{
	pg_work_defer(t, todo);
	return 0;
}

/* All that follows the move of the team's gate. It calls nothing but last, and so saves no register. */
static __always_inline int finish(struct pg_task *t, enum pg_state state, unsigned int was,
				  bool first)
{
	struct pg_watch *watch;
	unsigned long todo;

	was |= pg_scope_move_others(t, state);
	if (state == PG_OPEN)
		WRITE_ONCE(t->opens, t->opens + 1);
	/* Pairs with add_reasons() in watching.c: this sees a new watch, or that sees the new gates. */
	smp_mb();
	todo = pg_scope_kicks_for_call(t, state, was, first);
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		if (first || !tell_quickly(watch, state, was, &todo))
			return tell_rest(t, state, was, watch, todo);
	}
	if (unlikely(!list_empty(&pg_cpu_wide_sessions)))
		return tell_rest(t, state, was, NULL, todo);
	return todo ? leave_to_work(t, todo) : 0;
}

static __always_inline int later_call(struct pg_task *t, enum pg_state state)
{
	return finish(t, state, pg_scope_move_team(t, state), false);
}

static noinline void first_call(struct pg_task *t, enum pg_state state)
{
	unsigned long flags;
	unsigned int was;

	/* Even if it owns a gate: the death of its gate's former owner may be giving it one now. */
	raw_spin_lock_irqsave(&pg_tasks_lock, flags);
	was = pg_scope_leave_team(t, state);
	WRITE_ONCE(t->uncalled, state == PG_UNSET);
	raw_spin_unlock_irqrestore(&pg_tasks_lock, flags);
	finish(t, state, was, true);
}

static noinline int unusual_call(struct pg_task *t, enum pg_state state)
{
	if (!t) {
		pg_count_lost_task();
		return 0;
	}
	if (t->uncalled)
		first_call(t, state);
	else
		later_call(t, state);
	if (READ_ONCE(t->owns_switched))
		pg_work_defer(t, PG_TODO_OWN_EVENTS);
	return 0;
}

/* Each step returns 0, as a probe's handler must, so that the one before can end with a jump to it. */
static __always_inline int call(enum pg_state state)
{
	struct pg_task *t;
	int zero;

	pg_probe_enter();
	t = pg_task_find(current);
	zero = unlikely(!t || READ_ONCE(t->unusual)) ? unusual_call(t, state) :
						       later_call(t, state);
	pg_probe_leave();
	return zero;
}

int pg_call_enable(void)
{
	return call(PG_OPEN);
}

int pg_call_disable(void)
{
	return call(PG_CLOSED);
}

/* Gives the current task a fresh gate, as if it had no history. Needs RCU. */
void pg_call_forget_history(struct pg_task *t)
{
	pg_task_mark_old(t, false);
	first_call(t, PG_UNSET);
}

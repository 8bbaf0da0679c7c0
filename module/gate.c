// SPDX-License-Identifier: GPL-2.0-only
/*
 * A call. It moves the caller's gates for every scope at once, whether or not anyone is watching.
 * Runs in a probe, under RCU. Only a task's first call takes a lock.
 */
#include "gate.h"
#include "work.h"

struct call {
	struct pg_task *caller;
	enum pg_state state;
	u8 was[PERFGATE_SCOPE_ALL]; /* by scope */
	bool first; /* the caller was a follower until now */
};

static void move_team(struct call *call)
{
	struct pg_task *t = call->caller;
	struct pg_task *leader = pg_task_leader(t);
	unsigned long flags;

	call->was[PERFGATE_SCOPE_TEAM] = READ_ONCE(leader->team);
	call->first = !t->called;
	if (likely(!call->first)) {
		WRITE_ONCE(t->team, call->state);
		return;
	}
	/* Under the lock even for a leader, which its own leader's death may be making it now. */
	raw_spin_lock_irqsave(&pg_tasks_lock, flags);
	pg_task_lead(t, call->state);
	t->opened = false;
	raw_spin_unlock_irqrestore(&pg_tasks_lock, flags);
}

/* Returns the gate's word after the call. */
static u32 move_process(struct call *call)
{
	struct pg_process *process = call->caller->process;
	u32 old = READ_ONCE(process->gate);
	u32 new;

	do {
		call->was[PERFGATE_SCOPE_PROCESS] = old & PG_STATE_MASK;
		if ((old & PG_STATE_MASK) == call->state)
			return old;
		new = (old | PG_STATE_MASK) + 1 + call->state;
	} while (!try_cmpxchg(&process->gate, &old, new));
	return new;
}

static void count(const struct call *call, struct pg_session *session, struct pg_watch *watch,
		  enum pg_state was)
{
	bool takes_over = call->first && session->scope == PERFGATE_SCOPE_TEAM;

	if (unlikely(call->state == PG_UNSET))
		return;
	if (unlikely(!READ_ONCE(session->stats.heard)))
		pg_stats_first_call(session, was == PG_UNSET && (call->state == PG_OPEN) ==
									session->start_open);
	pg_stats_count_move(session, watch,
			    call->state == PG_OPEN && (was != PG_OPEN || takes_over));
}

/* Returns what the caller has to do for this session. */
static unsigned long tell_watcher(const struct call *call, struct pg_watch *watch)
{
	struct pg_session *session = watch->session;
	unsigned long todo = 0;
	enum pg_state was;

	if (unlikely(session->scope == PERFGATE_SCOPE_ALL || READ_ONCE(session->has_triggers))) {
		todo = pg_move_call(watch, call->state, &was);
		if (was == PG_UNSET && session->scope != PERFGATE_SCOPE_ALL)
			was = call->was[session->scope];
	} else {
		was = call->was[session->scope];
		if (pg_watch_is_switched(watch) && (was != call->state || call->first))
			todo = PG_TODO_MATCH;
	}
	count(call, session, watch, was);
	return todo;
}

static void tell_wide_sessions(const struct call *call)
{
	struct pg_session *session;

	list_for_each_entry_rcu(session, &pg_wide_sessions, in_wide) {
		if (!pg_watch_find(call->caller, session) && pg_session_covers_current(session))
			count(call, session, NULL, call->was[session->scope]);
	}
}

/* PG_UNSET gives the caller a fresh gate, as if it had no history. */
void pg_gate_call(enum pg_state state)
{
	struct pg_task *t = pg_task_find(current);
	struct call call = { .caller = t, .state = state };
	unsigned long todo = 0;
	struct pg_watch *watch;
	u32 process_gate;

	if (unlikely(!t)) {
		pg_stats_lose_task();
		return;
	}
	move_team(&call);
	call.was[PERFGATE_SCOPE_THREAD] = t->thread;
	WRITE_ONCE(t->thread, state);
	process_gate = move_process(&call);
	WRITE_ONCE(t->called, state != PG_UNSET);
	if (state == PG_OPEN && unlikely(!t->opened)) {
		WRITE_ONCE(t->opened, true);
		WRITE_ONCE(t->process->opened, true);
	}
	/* Either this sees a session that is being attached, or that sees the new gates. */
	smp_mb();

	/*
	 * A call that changes nothing still kicks if the call that made the change may not have got
	 * that far: the old leader's, or another thread's.
	 */
	if (READ_ONCE(t->team_switched) && !hlist_empty(&t->made) &&
	    (call.was[PERFGATE_SCOPE_TEAM] != state || call.first))
		todo |= PG_TODO_KICK_TEAM;
	if (READ_ONCE(t->process->switched) && READ_ONCE(t->process->settled) != process_gate)
		todo |= PG_TODO_KICK_PROCESS | PG_TODO_MATCH;

	hlist_for_each_entry_rcu(watch, &t->watches, in_task)
		todo |= tell_watcher(&call, watch);
	tell_wide_sessions(&call);
	if (todo)
		pg_work_defer(t, todo);
}

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The scopes: where each keeps the state that calls set, and which tasks are behind each gate.
 * All of it is inline, for the sake of a call. Runs in probes under RCU; only a first call locks.
 */
#ifndef PG_GATE_SCOPE_H
#define PG_GATE_SCOPE_H

#include "compat/rcu.h"
#include "core/session.h"
#include "core/work.h"

/* What a scope is like. Sessions copy this into their settings, and the other files ask there. */
struct pg_scope {
	bool has_followers; /* a task that has not moved its gate has its maker's */
	bool per_process; /* the threads of a process share a state */
	bool one_gate; /* those states are votes for the session's one gate: see scope_all.c */
};

static inline struct pg_scope pg_scope_describe(unsigned int scope)
{
	return (struct pg_scope){
		.has_followers = scope == PERFGATE_SCOPE_TEAM,
		.per_process = scope == PERFGATE_SCOPE_PROCESS || scope == PERFGATE_SCOPE_ALL,
		.one_gate = scope == PERFGATE_SCOPE_ALL,
	};
}

static inline bool pg_scope_exists(unsigned int scope)
{
	return scope <= PERFGATE_SCOPE_ALL;
}

/* The state that calls have given a task's gate in a scope. Needs RCU. */
static __always_inline enum pg_state pg_scope_state(struct pg_task *t, unsigned int scope)
{
	switch (scope) {
	case PERFGATE_SCOPE_TEAM:
		return READ_ONCE(pg_gate_owner(t)->team);
	case PERFGATE_SCOPE_THREAD:
		return READ_ONCE(t->thread);
	default:
		return atomic_read(&t->process->gate) & PG_STATE_MASK;
	}
}

/* What a call found: two bits for each scope. Packed, since a call's cost is counted in instructions. */
#define PG_WAS(scope, state) ((state) << (2 * (scope)))
#define PG_WAS_FOLLOWER BIT(31)

static __always_inline enum pg_state pg_was_in(unsigned int was, unsigned int scope)
{
	return (was >> (2 * scope)) & PG_STATE_MASK;
}

/* The first part of a task's first call, under pg_tasks_lock. Returns what it found. */
static inline unsigned int pg_scope_leave_team(struct pg_task *t, enum pg_state state)
{
	unsigned int was = READ_ONCE(pg_gate_owner(t)->team);

	pg_task_own_gate(t, state);
	return PG_WAS(PERFGATE_SCOPE_TEAM, was) | PG_WAS_FOLLOWER;
}

/* The first part of a later call. */
static __always_inline unsigned int pg_scope_move_team(struct pg_task *t, enum pg_state state)
{
	enum pg_state was = t->team;

	WRITE_ONCE(t->team, state);
	return PG_WAS(PERFGATE_SCOPE_TEAM, was);
}

/* The second part of any call: it moves the task's gates in the other scopes. */
static __always_inline unsigned int pg_scope_move_others(struct pg_task *t, enum pg_state state)
{
	unsigned int was = PG_WAS(PERFGATE_SCOPE_THREAD, t->thread);
	struct pg_process *process = t->process;
	int old = atomic_read(&process->gate);

	WRITE_ONCE(t->thread, state);
	while ((old & PG_STATE_MASK) != state &&
	       !atomic_try_cmpxchg(&process->gate, &old, (old | PG_STATE_MASK) + 1 + state))
		;
	return was | PG_WAS(PERFGATE_SCOPE_PROCESS, old & PG_STATE_MASK);
}

/*
 * Whom a call has to kick. One that changes nothing kicks too if the call that did make the change,
 * by the gate's former owner or by another thread, may not have finished its own kick yet.
 */
static __always_inline unsigned long pg_scope_kicks_for_call(struct pg_task *t, enum pg_state state,
							     unsigned int was, bool first)
{
	struct pg_process *process = t->process;
	unsigned long todo = 0;

	if (unlikely(READ_ONCE(t->team_switched)) && READ_ONCE(t->has_followers) &&
	    (pg_was_in(was, PERFGATE_SCOPE_TEAM) != state || first))
		todo |= PG_TODO_KICK_TEAM;
	if (unlikely(READ_ONCE(process->switched)) &&
	    READ_ONCE(process->settled) != atomic_read(&process->gate))
		todo |= PG_TODO_KICK_PROCESS | PG_TODO_MATCH;
	return todo;
}

/* Whom a move of one session's override has to kick. */
static inline unsigned long pg_scope_kicks_for_override(struct pg_task *t,
							const struct pg_settings *settings)
{
	switch (settings->scope) {
	case PERFGATE_SCOPE_TEAM:
		if (settings->ignores_calls)
			return PG_TODO_KICK_DESCENDANTS;
		return READ_ONCE(t->has_followers) ? PG_TODO_KICK_TEAM : 0;
	case PERFGATE_SCOPE_PROCESS:
		return PG_TODO_KICK_PROCESS;
	default:
		return 0;
	}
}

/* The task has switched copies, so those who can move its gate must kick. Under pg_tasks_lock. */
static inline void pg_scope_need_kicks(struct pg_task *t, unsigned int scope)
{
	if (scope == PERFGATE_SCOPE_TEAM) {
		pg_task_join_awake(t);
		WRITE_ONCE(pg_gate_owner(t)->team_switched, true);
	}
	if (scope == PERFGATE_SCOPE_PROCESS)
		WRITE_ONCE(t->process->switched, true);
}

/* Returns whether the task has switched copies in that scope. It may take it off the awake lists. */
typedef bool pg_kick_fn(struct pg_task *t, unsigned int scope, struct cpumask *cpus);

/*
 * Calls @kick for each task behind the gates that the current task has moved. Needs RCU and
 * pg_tasks_lock. Returns a value for pg_scope_kicked().
 */
static __always_inline u32 pg_scope_kick(struct pg_task *top, unsigned long todo, pg_kick_fn *kick,
					 struct cpumask *cpus)
{
	u32 process_gate = atomic_read(&top->process->gate);
	struct pg_marker *marker = pg_task_marker(top);
	struct task_struct *thread;
	struct hlist_node *next;
	struct pg_task *t;
	bool switched;

	/* A task need not own a gate to hit a trigger, and then has only a part of the team. */
	if ((todo & PG_TODO_KICK_TEAM) && !pg_owns_gate(top)) {
		hlist_for_each_entry_safe(t, next, &pg_gate_owner(top)->awake, in_owners_awake) {
			if (pg_task_may_be_below(t, top))
				kick(t, PERFGATE_SCOPE_TEAM, cpus);
		}
	} else if (todo & PG_TODO_KICK_TEAM) {
		switched = kick(top, PERFGATE_SCOPE_TEAM, cpus);
		hlist_for_each_entry_safe(t, next, &top->awake, in_owners_awake)
			kick(t, PERFGATE_SCOPE_TEAM, cpus);
		WRITE_ONCE(top->team_switched, switched || !hlist_empty(&top->awake));
	}
	/* In a session that ignores calls, those who have called follow a trigger too. */
	if (todo & PG_TODO_KICK_DESCENDANTS) {
		for (t = top; t; t = pg_task_next_descendant(t, top))
			kick(t, PERFGATE_SCOPE_TEAM, cpus);
	}
	if ((todo & PG_TODO_KICK_MARKER) && marker) {
		if (marker->owner)
			kick(marker->owner, PERFGATE_SCOPE_TEAM, cpus);
		hlist_for_each_entry_safe(t, next, &marker->awake, in_markers_awake)
			kick(t, PERFGATE_SCOPE_TEAM, cpus);
	}
	if (todo & PG_TODO_KICK_PROCESS) {
		switched = false;
		pg_for_each_thread(current, thread) {
			t = pg_task_find(thread);
			switched |= t && kick(t, PERFGATE_SCOPE_PROCESS, cpus);
		}
		WRITE_ONCE(top->process->switched, switched);
	}
	return process_gate;
}

/* Call once the tasks that were running have been interrupted. */
static inline void pg_scope_kicked(struct pg_task *top, unsigned long todo, u32 process_gate)
{
	if (todo & PG_TODO_KICK_PROCESS)
		WRITE_ONCE(top->process->settled, process_gate);
}

#endif

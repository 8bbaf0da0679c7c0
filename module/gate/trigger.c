// SPDX-License-Identifier: GPL-2.0-only
/*
 * Events that move a gate instead of obeying it, and the functions and pairs that hold a gate open.
 * A hit comes from any context, under any lock. It takes session->lock alone, and wakes nobody.
 */
#include "compat/arch.h"
#include "core/stamp.h"
#include "gate/census.h"
#include "gate/moves.h"
#include "gate/state.h"
#include "gate/trigger.h"
#include "gate/view.h"

/* The search among a child's events runs with preemption off. */
#define MAX_EVENTS_SEARCHED 64

/* In all sessions. While there are none, a fork has nothing to search for. */
static atomic_t nr_triggers;

/* Count a new one before its copies are set apart, so that no fork falls between the two. */
void pg_trigger_count(int change)
{
	atomic_add(change, &nr_triggers);
}

static bool may_have_trigger(struct perf_event_context *ctx)
{
	struct perf_event *copy;

	if (pg_ctx_nr_events(ctx) > MAX_EVENTS_SEARCHED)
		return true;
	pg_for_each_in_ctx(copy, ctx) {
		struct pg_event *weak = pg_event_find(copy);

		if (weak && weak->role != PERFGATE_ROLE_WEAK)
			return true;
	}
	return false;
}

/*
 * A uprobe stays armed for the task that its event was made for. If a child's events were swapped
 * with its maker's, the child's exit would take the maker's along, and disarm the probe for it.
 * Needs RCU.
 */
void pg_trigger_keep_in_place(struct task_struct *child)
{
	int i;

	if (!atomic_read(&nr_triggers))
		return;
	for (i = 0; i < PG_NR_CTXS; i++) {
		struct perf_event_context *ctx = pg_task_ctx(child, i);

		if (ctx && may_have_trigger(ctx))
			pg_ctx_set_apart(ctx, pg_stamp());
	}
}

bool pg_trigger_fits(struct perf_event *root, u32 role)
{
	if (!pg_is_tracepoint(root) || pg_attr(root)->freq || pg_attr(root)->sample_period != 1)
		return false;
	if (pg_leader_of(root) != root || pg_nr_siblings(root))
		return false;
	return role < PERFGATE_ROLE_ENTER || pg_is_uprobe(root);
}

static bool opens(u32 role)
{
	return role == PERFGATE_ROLE_OPEN || pg_is_entry_role(role) || role == PERFGATE_ROLE_BEGIN;
}

static void set_hold(struct pg_watch *watch, unsigned long frame, bool paired)
{
	if (!pg_is_held(watch) && (frame || paired))
		WRITE_ONCE(watch->held_ns, ktime_get_mono_fast_ns());
	WRITE_ONCE(watch->frame, frame);
	WRITE_ONCE(watch->paired, paired);
}

static void enter(struct pg_watch *watch, unsigned long frame, bool paired)
{
	if (watch->shared && !pg_is_held(watch))
		watch->shared->inside++;
	set_hold(watch, frame, paired);
	pg_override_set(watch, PG_OPEN);
}

static void leave(struct pg_watch *watch, enum pg_state state)
{
	set_hold(watch, 0, false);
	if (!watch->shared || !--watch->shared->inside)
		pg_override_set(watch, state);
}

/* Whether the task's switched events have been opened yet. */
static bool obeyed_open(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;

	if (session->settings.one_gate)
		return READ_ONCE(session->all.switch_open);
	return watch->counted_open;
}

static unsigned long pair(struct pg_watch *watch, u32 role, bool was_open)
{
	enum pg_state state = opens(role) ? PG_OPEN : PG_CLOSED;
	/* A function's entry and return always pair, in a child that was forked inside it too. */
	bool held = role >= PERFGATE_ROLE_ENTER ? !opens(role) : pg_pairing_holds_open(watch);

	pg_pairing_set_hit(watch, state);
	return pg_census_move(watch, PG_BY_TRIGGER, state, held, was_open);
}

/* Returns whether the hit is the entry to an outermost function, or its return. */
static bool is_outermost(struct pg_watch *watch, u32 role, unsigned long sp)
{
	if (role == PERFGATE_ROLE_JUMP) {
		pg_pairing_jump(watch);
		return false;
	}
	if (watch->frame && pg_is_inside_frame(watch->frame, sp))
		return false;
	if (role == PERFGATE_ROLE_REENTER && sp == watch->frame)
		return false;
	if (pg_is_entry_role(role)) {
		pg_pairing_enter(watch, sp);
		return true;
	}
	pg_pairing_leave(watch);
	return watch->frame;
}

/* Functions that are regions are like names, which leave an open start as it is. */
static bool functions_only_label(struct pg_session *session)
{
	return session->settings.start_open && pg_session_has_functions(session);
}

/*
 * Returns what the current task has to do for it. @sp matters only for a function. The roles of a pair
 * stand for its first open one's beginning, and its last one's end.
 */
unsigned long pg_trigger_move(struct pg_watch *watch, u32 role, unsigned long sp, bool in_kernel)
{
	struct pg_session *session = watch->session;
	bool was_open, is_open, began, was_set_open;
	bool by_pair = pg_is_pair_role(role), by_function = role >= PERFGATE_ROLE_ENTER && !by_pair;
	unsigned long flags, todo, frame = by_function ? (opens(role) ? sp : 0) : watch->frame;
	bool paired = by_pair ? opens(role) : watch->paired;

	/* With no frames to tell them apart, its own call takes the place of the one it was forked in. */
	if (pg_is_entry_role(role) && !watch->frames && pg_hold_is_inherited(watch))
		set_hold(watch, 0, false);
	if (by_function && !is_outermost(watch, role, sp))
		return 0;
	/* A function and a pair hold the gate together. */
	if ((by_function && paired) || (by_pair && frame) ||
	    (role >= PERFGATE_ROLE_ENTER && functions_only_label(session))) {
		set_hold(watch, frame, paired);
		return 0;
	}

	flags = pg_session_lock(session);
	was_open = pg_gate_is_open(session, watch->task);
	was_set_open = pg_gate_own_state(watch) == PG_OPEN;
	began = pg_override_of(watch) != PG_OPEN;
	if (role < PERFGATE_ROLE_ENTER)
		pg_override_set(watch, opens(role) ? PG_OPEN : PG_CLOSED);
	else if (opens(role))
		enter(watch, frame, paired);
	else
		leave(watch, PG_CLOSED);
	began &= pg_override_of(watch) == PG_OPEN;
	is_open = pg_gate_is_open(session, watch->task);
	if (in_kernel && was_open != is_open && READ_ONCE(session->nr_switched)) {
		pg_count(session, late_moves);
		if (was_open && !obeyed_open(watch))
			pg_count(session, lost_regions);
	}
	pg_session_unlock(session, flags);

	if (!pg_session_has_heard(session))
		pg_moves_note_first(session, false);
	pg_moves_count(watch, began);
	if (by_pair)
		pg_count(session, pair_moves);
	todo = pair(watch, role, was_set_open);
	/* A work comes too late to time a move inside the kernel. */
	if (role < PERFGATE_ROLE_ENTER || !pg_session_has_functions(session))
		todo |= pg_moves_bracket(watch, !in_kernel && pg_pairing_holds_open(watch));
	/* Another task may have made the same change, and not yet have told this one. */
	return todo | (was_open != is_open || !in_kernel ? pg_override_follow_up(watch) : 0);
}

/* The functions and pairs that the task was inside will never end. */
static unsigned long abandon_frame(struct pg_watch *watch, enum pg_state state)
{
	unsigned long flags;

	pg_pairing_lose_frame(watch);
	if (functions_only_label(watch->session))
		set_hold(watch, 0, false);
	if (!pg_is_held(watch))
		return 0;
	pg_pairing_set_hit(watch, state);
	flags = pg_session_lock(watch->session);
	leave(watch, state);
	pg_session_unlock(watch->session, flags);
	return pg_override_follow_up(watch);
}

/* A program that is started from inside a function goes on to follow its maker. */
unsigned long pg_trigger_exec(struct pg_watch *watch)
{
	return abandon_frame(watch, watch->session->settings.has_followers ? PG_UNSET : PG_CLOSED);
}

unsigned long pg_trigger_exit(struct pg_watch *watch)
{
	return abandon_frame(watch, PG_CLOSED);
}

/* Whether a new task starts with a copy of its maker's override, and neither follows nor shares it. */
static bool copies_state(struct pg_watch *watch, struct pg_watch *from)
{
	const struct pg_settings *settings = &watch->session->settings;

	return !settings->has_followers && !settings->one_gate &&
	       (!watch->shared || watch->shared != from->shared);
}

static bool is_inside(struct pg_watch *watch)
{
	return !functions_only_label(watch->session) &&
	       (watch->shared ? watch->shared->inside : pg_is_held(watch));
}

void pg_trigger_fork(struct pg_watch *watch, struct pg_watch *from, u64 clone_flags)
{
	bool same_stack = pg_keeps_stack(clone_flags);
	struct pg_session *session = watch->session;
	unsigned long flags;

	if (!READ_ONCE(session->has_triggers))
		return;
	flags = pg_session_lock(session);
	if (pg_is_held(from) && same_stack && is_inside(from) && pg_override_of(from) == PG_OPEN)
		enter(watch, from->frame, from->paired);
	else if (copies_state(watch, from))
		pg_override_set(watch, is_inside(from) ? PG_CLOSED : pg_override_of(from));
	if (pg_is_held(watch))
		WRITE_ONCE(watch->held_ns, from->held_ns);
	pg_session_unlock(session, flags);
}

/* The profiler's own hits must not count: the program that it starts would follow them. */
static bool counts(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;
	struct pg_process *process = watch->task->process;

	/* Such a task would not switch the counters. */
	if ((current->flags & PF_EXITING) || fatal_signal_pending(current))
		return false;
	/* A hit that queues the work which causes it would keep the task in the kernel for good. */
	if (in_task() && pg_work_is_running(watch->task))
		return false;
	if (READ_ONCE(watch->why) & PG_CARRIES)
		return !READ_ONCE(watch->before_exec);
	if (task_tgid(current) == session->creator)
		return false;
	if (READ_ONCE(process->request) && READ_ONCE(process->adopter) == session)
		return false;
	return READ_ONCE(session->nr_cpu_wide);
}

static void hit(struct pg_watch *watch, u32 role, struct perf_event *copy, struct pt_regs *regs)
{
	struct pg_session *session = watch->session;
	bool uprobe = pg_is_uprobe(copy);
	unsigned long todo = 0, sp = 0;

	if (!pg_session_can_lock()) {
		pg_count(session, missed);
		return;
	}
	if (uprobe)
		sp = role == PERFGATE_ROLE_LEAVE ? pg_returning_frame(regs) :
						   user_stack_pointer(regs);
	if (!pg_is_pair_role(role))
		todo = pg_trigger_move(watch, role, sp, !uprobe);
	/* A jump or a function's return can end pairs too. */
	if (role >= PERFGATE_ROLE_ENTER && watch->paired != pg_is_in_pair(watch))
		todo |= pg_trigger_move(
			watch, watch->paired ? PERFGATE_ROLE_END : PERFGATE_ROLE_BEGIN, 0, false);
	/* A kernel thread runs no works, and in scope all nobody else would switch the events. */
	if (todo && !pg_work_defer(watch->task, todo) && (current->flags & PF_KTHREAD) &&
	    (todo & (PG_TODO_MATCH | PG_TODO_SESSIONS)))
		pg_count(session, unheard_hits);
}

/* Needs RCU. */
void pg_trigger_hit(struct pg_event *trigger, struct perf_event *copy, struct pt_regs *regs)
{
	struct pg_session *session = trigger->session;
	struct pg_task *t = pg_task_find(current);
	struct pg_watch *watch = t ? pg_watch_find(t, session) : NULL;

	/* Some tracepoints also reach the event of the task that they are about. */
	if (pg_is_task_bound(copy) && pg_copy_task(copy) != current)
		return;
	if (is_idle_task(current) && READ_ONCE(session->watches_everyone))
		pg_count(session, unheard_hits);
	if (watch && !session->settings.ignores_triggers && counts(watch))
		hit(watch, trigger->role, copy, regs);
}

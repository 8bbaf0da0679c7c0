// SPDX-License-Identifier: GPL-2.0-only
/*
 * Events that move a gate instead of obeying it.
 * A hit comes from any context, under any lock. It takes session->lock alone, and wakes nobody.
 */
#include "compat/arch.h"
#include "compat/perf.h"
#include "move.h"
#include "trigger.h"
#include "wish.h"
#include "work.h"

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

	if (READ_ONCE(ctx->nr_events) > MAX_EVENTS_SEARCHED)
		return true;
	list_for_each_entry_rcu(copy, &ctx->event_list, event_entry) {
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
	for (i = 0; i < PG_NR_CONTEXTS; i++) {
		struct perf_event_context *ctx = pg_task_context(child, i);

		if (ctx && may_have_trigger(ctx))
			pg_context_set_apart(ctx, pg_wish_stamp());
	}
}

bool pg_trigger_fits(struct perf_event *root, u32 role)
{
	if (!root->tp_event || root->attr.freq || root->attr.sample_period != 1)
		return false;
	if (pg_leader_of(root) != root || READ_ONCE(root->nr_siblings))
		return false;
	return role < PERFGATE_ROLE_ENTER || pg_is_uprobe(root);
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
		return !READ_ONCE(watch->dormant);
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
	unsigned long todo, sp = 0;

	if (!pg_session_can_lock()) {
		pg_stats_miss(session);
		return;
	}
	if (uprobe)
		sp = role == PERFGATE_ROLE_LEAVE ? pg_returning_frame(regs) :
						   user_stack_pointer(regs);
	todo = pg_move_trigger(watch, role, sp, !uprobe);
	/* A kernel thread runs no works, and in scope all nobody else would switch the events. */
	if (todo && !pg_work_defer(watch->task, todo) && (current->flags & PF_KTHREAD) &&
	    (todo & (PG_TODO_MATCH | PG_TODO_SESSIONS)))
		this_cpu_inc(session->stats.cpu->unheard_hits);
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
		this_cpu_inc(session->stats.cpu->unheard_hits);
	if (watch && !session->ignores_triggers && counts(watch))
		hit(watch, trigger->role, copy, regs);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which sessions watch which tasks, so that a call finds its listeners without a search.
 * Runs in task context and in tracepoints, under pg_tasks_lock.
 */
#include "compat/perf.h"
#include "core/stamp.h"
#include "gate/census.h"
#include "gate/cpu_wide.h"
#include "gate/hearing.h"
#include "gate/names.h"
#include "gate/open_time.h"
#include "gate/scope.h"
#include "gate/scope_all.h"
#include "gate/trigger.h"
#include "gate/watching.h"

static void add_reasons(struct pg_watch *watch, u8 why)
{
	struct pg_task *t = watch->task;

	WRITE_ONCE(watch->why, watch->why | why);
	pg_hearing_update(t);
	if (pg_watch_is_switched(watch))
		pg_scope_need_kicks(t, watch->session->settings.scope);
	/* Pairs with finish() in call.c: a call sees the watch, or this sees its gate. */
	smp_mb();
	pg_open_time_update(watch);
}

/* The task has exec'd, or its profiler has enabled it: from now on its triggers count. */
void pg_watch_start(struct pg_watch *watch)
{
	WRITE_ONCE(watch->before_exec, false);
}

/* A thread that marked before the module was loaded never registers, and nor do its forks. */
static bool has_unknown_past(struct pg_session *session, struct pg_task *t, struct perf_event *copy)
{
	const struct pg_settings *settings = &session->settings;

	if (t->old && pg_scope_state(t, settings->scope) == PG_UNSET)
		return true;
	return (settings->nr_selected || (settings->sampling & PERFGATE_SAMPLING_LABEL)) &&
	       READ_ONCE(t->process->old_program) && !pg_attr(copy)->enable_on_exec &&
	       !pg_owns_marker(t, pg_task_marker(t));
}

static int watch_carrier(struct pg_session *session, struct perf_event *copy, bool adopted)
{
	struct task_struct *task = pg_copy_task(copy);
	struct pg_task *t = task ? pg_task_find(task) : NULL;
	struct pg_watch *watch;
	u8 why = PG_CARRIES;

	/* A task without a record is in the middle of its fork, unless one has ever been lost. */
	if (task && !t && pg_has_lost_tasks())
		pg_count(session, missed);
	if (!t || t->exited)
		return 0;
	watch = pg_watch_find_or_create(session, t);
	if (IS_ERR(watch))
		return PTR_ERR(watch);

	if (!(watch->why & PG_CARRIES)) {
		if (has_unknown_past(session, t, copy))
			pg_count(session, old_tasks);
		if (adopted && pg_attr(copy)->enable_on_exec && pg_is_disabled(copy))
			WRITE_ONCE(watch->before_exec, true);
	}
	if (pg_attr(copy)->inherit)
		why |= PG_THREADS_INHERIT |
		       (pg_may_inherit_to_processes(copy) ? PG_PROCESSES_INHERIT : 0);
	add_reasons(watch, why);
	pg_names_attach(watch);
	pg_census_enlist(watch, NULL);
	return 0;
}

/*
 * Watches every task that has a copy of @root. A child whose fork is under way may have a copy and
 * no record. Its maker comes before it in the list, so it will inherit the watch.
 */
int pg_watch_copies(struct pg_session *session, struct perf_event *root, bool adopted)
{
	struct perf_event *copy;
	int err = 0;

	lockdep_assert_held(&session->mutex);
	if (!pg_is_task_bound(root))
		return 0;
	pg_lock_copies(root);
	for_each_copy(copy, root) {
		do {
			rcu_read_lock();
			pg_ctx_set_apart(pg_ctx_of(copy), pg_stamp());
			raw_spin_lock_irq(&pg_tasks_lock);
			err = watch_carrier(session, copy, adopted);
			raw_spin_unlock_irq(&pg_tasks_lock);
			rcu_read_unlock();
		} while (err == -ENOMEM && !pg_pools_recover(1));
		if (err)
			break;
	}
	pg_unlock_copies(root);
	pg_pools_check();
	return err;
}

static int watch_anyone(struct task_struct *task, void *data)
{
	struct pg_session *session = data;
	struct pg_task *t = pg_task_find(task);
	struct pg_watch *watch;

	if (!t || t->exited)
		return 0;
	watch = pg_watch_find_or_create(session, t);
	if (IS_ERR(watch))
		return PTR_ERR(watch);
	pg_names_attach(watch);
	add_reasons(watch, PG_BROAD);
	return 0;
}

/* Parents are visited first, so one step up is enough. */
static int watch_descendant(struct task_struct *task, void *data)
{
	struct pg_task *parent = pg_task_find(rcu_dereference(task->real_parent));
	struct pg_session *session = data;

	if (task_tgid(task) == session->creator || (parent && pg_watch_find(parent, session)))
		return watch_anyone(task, session);
	return 0;
}

/* Watches the session's creator and its descendants, or every task. */
int pg_watch_broadly(struct pg_session *session, bool everyone)
{
	int err = pg_tasks_visit(everyone ? watch_anyone : watch_descendant, session);

	session->watches_everyone = everyone && !err;
	return err;
}

static void enlist(struct pg_session *session, struct pg_task *t)
{
	struct pg_watch *watch = t && !t->exited ? pg_watch_find_or_create(session, t) : NULL;

	if (IS_ERR_OR_NULL(watch))
		return;
	add_reasons(watch, PG_BROAD);
	pg_census_enlist(watch, NULL);
}

static void enlist_family(struct pg_session *session, struct pg_task *top)
{
	int left = PG_CENSUS_TASKS;
	struct task_struct *thread;
	struct pg_task *t;

	for (t = top; t && left-- > 0; t = pg_task_next_descendant(t, top))
		enlist(session, t);
	pg_for_each_thread(current, thread) {
		if (left-- <= 0)
			break;
		enlist(session, pg_task_find(thread));
	}
}

/*
 * CPU-wide events give no task a watch. So that such a session can judge the regions of the current
 * task all the same, it watches the task's threads and descendants. A failure costs only a warning.
 */
void pg_watch_family(struct pg_task *t)
{
	struct pg_session *session;

	pg_pool_reserve(&pg_watch_pool, PG_CENSUS_TASKS);
	pg_pool_reserve(&pg_shared_pool, PG_CENSUS_TASKS);
	rcu_read_lock();
	raw_spin_lock_irq(&pg_tasks_lock);
	list_for_each_entry(session, &pg_cpu_wide_sessions, in_cpu_wide) {
		struct pg_watch *watch = pg_watch_find(t, session);

		if ((watch && watch->census.listed) || !pg_cpu_wide_covers_current(session))
			continue;
		enlist_family(session, t);
		watch = pg_watch_find(t, session);
		if (watch)
			pg_census_want(watch);
	}
	raw_spin_unlock_irq(&pg_tasks_lock);
	rcu_read_unlock();
	pg_pools_check();
}

/* After a failure that leaves the settings open to change: a watch depends on them. */
void pg_watch_undo(struct pg_session *session)
{
	if (list_empty(&session->watches))
		return;
	pg_watch_remove_all(session);
	synchronize_rcu();
	pg_all_reset(session);
	pg_open_time_reset(session);
}

static u8 inherited_reasons(struct pg_watch *watch, bool thread)
{
	u8 why = READ_ONCE(watch->why);

	return why & (thread ? PG_THREADS_INHERIT : PG_PROCESSES_INHERIT) ? why : why & PG_BROAD;
}

void pg_watch_expect_fork(struct pg_task *maker, bool thread)
{
	struct pg_watch *watch;

	hlist_for_each_entry_rcu(watch, &maker->watches, in_task) {
		if (!inherited_reasons(watch, thread))
			continue;
		pg_pool_expect(&pg_watch_pool, 1);
		if (watch->shared && !thread)
			pg_pool_expect(&pg_shared_pool, 1);
	}
}

/* The child's copies took their states earlier in the fork, and a call may have come between. */
static void isolate(struct pg_task *t)
{
	struct perf_event_context *ctx;
	int i;

	for (i = 0; i < PG_NR_CTXS; i++) {
		ctx = pg_task_ctx(t->task, i);
		if (ctx)
			pg_ctx_set_apart(ctx, pg_stamp());
	}
	pg_work_defer_to(t, PG_TODO_RECHECK);
}

void pg_watch_inherit(struct pg_task *t, struct pg_task *maker, u64 clone_flags)
{
	/* Only a search for tasks can have given a newborn a watch. */
	bool fresh = hlist_empty(&t->watches);
	bool thread = clone_flags & CLONE_THREAD;
	struct pg_watch *from, *watch;
	bool apart = false;

	lockdep_assert_held(&pg_tasks_lock);
	hlist_for_each_entry(from, &maker->watches, in_task) {
		u8 why = inherited_reasons(from, thread);

		if (!why)
			continue;
		/* A swap would also part a copy's times from their account in a scale event or a ledger. */
		apart |= pg_watch_is_switched(from) || from->session->tallies ||
			 (READ_ONCE(from->session->settings.sampling) &
			  PERFGATE_SAMPLING_EXTRAPOLATE);
		watch = fresh ? NULL : pg_watch_find(t, from->session);
		watch = watch ?: pg_watch_create(from->session, t, thread ? from->shared : NULL);
		if (!watch) {
			pg_count(from->session, missed);
			continue;
		}
		watch->before_exec = READ_ONCE(from->before_exec);
		pg_trigger_fork(watch, from, clone_flags);
		pg_names_inherit(watch, from, thread);
		add_reasons(watch, why);
		if (from->census.listed)
			pg_census_enlist(watch, from);
	}
	if (apart)
		isolate(t);
	/* What it has inherited of its maker's regions may be out of date. */
	if (maker->dozing)
		pg_work_defer_to(t, thread ? PG_TODO_REJOIN | PG_TODO_MATCH : PG_TODO_MATCH);
}

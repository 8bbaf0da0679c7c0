// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which sessions watch which tasks, so that a call finds its listeners without a search.
 * Changed in task context and in tracepoints under pg_tasks_lock; a task's list is read under RCU.
 */
#include <linux/sched/clock.h>

#include "compat/perf.h"
#include "compat/rcu.h"
#include "gate.h"
#include "move.h"
#include "pool.h"
#include "watch.h"
#include "wish.h"
#include "work.h"

static bool shares(struct pg_session *session)
{
	return session->scope == PERFGATE_SCOPE_PROCESS || session->scope == PERFGATE_SCOPE_ALL;
}

static struct pg_shared *shared_of_siblings(struct pg_session *session, struct pg_task *t)
{
	struct task_struct *thread;

	pg_for_each_thread(t->task, thread) {
		struct pg_task *sibling = pg_task_find(thread);
		struct pg_watch *watch = sibling ? pg_watch_find(sibling, session) : NULL;

		if (watch)
			return watch->shared;
	}
	return NULL;
}

static struct pg_shared *get_shared(struct pg_session *session, struct pg_shared *shared)
{
	unsigned long flags;

	if (shared) {
		refcount_inc(&shared->refs);
	} else {
		shared = pg_pool_take(PG_POOL_SHARED);
		if (!shared)
			return NULL;
		refcount_set(&shared->refs, 1);
	}
	flags = pg_session_lock(session);
	shared->live++;
	pg_session_unlock(session, flags);
	return shared;
}

static void free_watch(struct rcu_head *head)
{
	struct pg_watch *watch = container_of(head, struct pg_watch, rcu);

	if (watch->shared && refcount_dec_and_test(&watch->shared->refs))
		pg_pool_free(PG_POOL_SHARED, watch->shared);
	pg_pool_free(PG_POOL_WATCH, watch);
}

/* @shared is that of the task's process, if it has one. */
static struct pg_watch *create(struct pg_session *session, struct pg_task *t,
			       struct pg_shared *shared)
{
	struct pg_watch *watch = pg_pool_take(PG_POOL_WATCH);

	if (!watch)
		return NULL;
	if (shares(session)) {
		watch->shared = get_shared(session, shared);
		if (!watch->shared) {
			call_rcu(&watch->rcu, free_watch);
			return NULL;
		}
	}
	watch->session = session;
	watch->task = t;
	list_add_tail(&watch->in_session, &session->watches);
	hlist_add_head_rcu(&watch->in_task, &t->watches);
	return watch;
}

/* Work that is done for each watch happens with interrupts off, so one user's share is bounded. */
static struct pg_watch *find_or_create(struct pg_session *session, struct pg_task *t)
{
	struct pg_watch *watch;
	int of_user = 0;

	hlist_for_each_entry(watch, &t->watches, in_task) {
		if (watch->session == session)
			return watch;
		of_user += watch->session->quota == session->quota;
	}
	if (of_user >= PERFGATE_MAX_WATCHERS)
		return ERR_PTR(-EDQUOT);
	watch = create(session, t, shares(session) ? shared_of_siblings(session, t) : NULL);
	return watch ?: ERR_PTR(-ENOMEM);
}

/* Keeps the session's time spent open. Call after the task's gate may have moved. Needs RCU. */
void pg_watch_account(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;
	unsigned long flags;
	bool open;

	if (session->scope == PERFGATE_SCOPE_ALL || !(READ_ONCE(watch->why) & PG_CARRIES))
		return;
	flags = pg_session_lock(session);
	open = !READ_ONCE(watch->task->exited) && pg_gate_is_open(session, watch->task);
	if (open != watch->counted_open) {
		watch->counted_open = open;
		pg_stats_count_open(session, open ? 1 : -1);
	}
	pg_session_unlock(session, flags);
}

/*
 * Keeps the time that the current task spends awake and open. The scheduler's own sum is brought up
 * to date only at a tick or a sleep, so it serves only for a region that has slept.
 */
void pg_watch_time_awake(struct pg_watch *watch)
{
	u64 runtime = current->se.sum_exec_runtime;
	s64 awake;

	if (watch->counted_open == !!watch->awake_since)
		return;
	if (watch->counted_open) {
		watch->awake_since = local_clock();
		watch->runtime_then = runtime;
		watch->sleeps_then = current->nvcsw;
		return;
	}
	awake = current->nvcsw == watch->sleeps_then ? local_clock() - watch->awake_since :
						       runtime - watch->runtime_then;
	watch->awake_since = 0;
	this_cpu_add(watch->session->stats.cpu->awake_open_ns, max_t(s64, awake, 0));
}

void pg_watch_account_all(struct pg_session *session)
{
	struct pg_watch *watch;

	rcu_read_lock();
	raw_spin_lock_irq(&pg_tasks_lock);
	list_for_each_entry(watch, &session->watches, in_session)
		pg_watch_account(watch);
	raw_spin_unlock_irq(&pg_tasks_lock);
	rcu_read_unlock();
}

/* Tells those who can move the task's gate that it may need a kick. */
static void add_reasons(struct pg_watch *watch, u8 why)
{
	struct pg_task *t = watch->task;

	WRITE_ONCE(watch->why, watch->why | why);
	if (pg_watch_is_switched(watch)) {
		if (watch->session->scope == PERFGATE_SCOPE_TEAM)
			WRITE_ONCE(pg_task_leader(t)->team_switched, true);
		if (watch->session->scope == PERFGATE_SCOPE_PROCESS)
			WRITE_ONCE(t->process->switched, true);
	}
	/* Either a concurrent call sees the watch, or this sees its gate. */
	smp_mb();
	pg_watch_account(watch);
}

static int watch_carrier(struct pg_session *session, struct perf_event *copy, bool adopted)
{
	struct task_struct *task = pg_copy_task(copy);
	struct pg_task *t = task ? pg_task_find(task) : NULL;
	struct pg_watch *watch;
	u8 why = PG_CARRIES;

	if (task && !t)
		pg_stats_meet_stranger(session);
	if (!t || t->exited)
		return 0;
	watch = find_or_create(session, t);
	if (IS_ERR(watch))
		return PTR_ERR(watch);

	if (!(watch->why & PG_CARRIES)) {
		if (t->old && pg_gate_state(t, session->scope) == PG_UNSET)
			session->stats.old_tasks++;
		if (adopted && copy->attr.enable_on_exec && pg_is_disabled(copy))
			WRITE_ONCE(watch->dormant, true);
	}
	if (copy->attr.inherit)
		why |= PG_THREADS_INHERIT |
		       (pg_may_inherit_to_processes(copy) ? PG_PROCESSES_INHERIT : 0);
	add_reasons(watch, why);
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
	mutex_lock(&root->child_mutex);
	for_each_copy(copy, root) {
		do {
			rcu_read_lock();
			pg_context_set_apart(READ_ONCE(copy->ctx), pg_wish_stamp());
			raw_spin_lock_irq(&pg_tasks_lock);
			err = watch_carrier(session, copy, adopted);
			raw_spin_unlock_irq(&pg_tasks_lock);
			rcu_read_unlock();
		} while (err == -ENOMEM && !pg_pools_recover(1));
		if (err)
			break;
	}
	mutex_unlock(&root->child_mutex);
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
	watch = find_or_create(session, t);
	if (IS_ERR(watch))
		return PTR_ERR(watch);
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
	struct pg_watch *watch = t && !t->exited ? find_or_create(session, t) : NULL;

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

	pg_pools_refill();
	rcu_read_lock();
	raw_spin_lock_irq(&pg_tasks_lock);
	list_for_each_entry(session, &pg_wide_sessions, in_wide) {
		struct pg_watch *watch = pg_watch_find(t, session);

		if ((watch && watch->census.listed) || !pg_session_covers_current(session))
			continue;
		enlist_family(session, t);
		watch = pg_watch_find(t, session);
		if (watch)
			WRITE_ONCE(watch->census.wanted, true);
	}
	raw_spin_unlock_irq(&pg_tasks_lock);
	rcu_read_unlock();
	pg_pools_check();
}

void pg_watch_remove_all(struct pg_session *session)
{
	struct pg_watch *watch;

	do {
		raw_spin_lock_irq(&pg_tasks_lock);
		watch = list_first_entry_or_null(&session->watches, struct pg_watch, in_session);
		if (watch) {
			hlist_del_rcu(&watch->in_task);
			list_del(&watch->in_session);
			call_rcu(&watch->rcu, free_watch);
		}
		raw_spin_unlock_irq(&pg_tasks_lock);
		cond_resched();
	} while (watch);
}

/* After a failure that leaves the settings open to change: a watch depends on them. */
void pg_watch_undo(struct pg_session *session)
{
	if (list_empty(&session->watches))
		return;
	pg_watch_remove_all(session);
	synchronize_rcu();
	session->voted = false;
	session->open_votes = 0;
	session->stats.open_tasks = 0;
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
		pg_pool_expect(PG_POOL_WATCH, 1);
		if (watch->shared && !thread)
			pg_pool_expect(PG_POOL_SHARED, 1);
	}
}

/* The child's copies took their states earlier in the fork, and a call may have come between. */
static void isolate(struct pg_task *t)
{
	struct perf_event_context *ctx;
	int i;

	for (i = 0; i < PG_NR_CONTEXTS; i++) {
		ctx = pg_task_context(t->task, i);
		if (ctx)
			pg_context_set_apart(ctx, pg_wish_stamp());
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
		/* A swap would also part a copy's times from their account in a scale event. */
		apart |= pg_watch_is_switched(from) ||
			 (READ_ONCE(from->session->sampling) & PERFGATE_SAMPLING_EXTRAPOLATE);
		watch = fresh ? NULL : pg_watch_find(t, from->session);
		watch = watch ?: create(from->session, t, thread ? from->shared : NULL);
		if (!watch) {
			pg_stats_miss(from->session);
			continue;
		}
		watch->dormant = READ_ONCE(from->dormant);
		pg_move_fork(watch, from, clone_flags);
		add_reasons(watch, why);
		watch->pairing.strayed = READ_ONCE(from->pairing.strayed);
		if (from->census.listed)
			pg_census_enlist(watch, from);
	}
	if (apart)
		isolate(t);
}

/* The list stays whole, for readers who have already reached the dying record. */
void pg_watch_bequeath(struct pg_task *t)
{
	struct pg_watch *watch;

	lockdep_assert_held(&pg_tasks_lock);
	hlist_for_each_entry(watch, &t->watches, in_task) {
		pg_move_bequeath(watch);
		list_del(&watch->in_session);
	}
}

/* Call once the record cannot be found any more. */
void pg_watch_free_all(struct pg_task *t)
{
	struct hlist_node *next;
	struct pg_watch *watch;

	hlist_for_each_entry_safe(watch, next, &t->watches, in_task)
		call_rcu(&watch->rcu, free_watch);
}

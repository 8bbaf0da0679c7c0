// SPDX-License-Identifier: GPL-2.0-only
/*
 * A watch's record, and its place in the lists of its task and its session.
 * Changed in task context and in tracepoints under pg_tasks_lock; a task's list is read under RCU.
 */
#include "compat/rcu.h"
#include "core/watch.h"

struct pg_pool pg_watch_pool = PG_POOL(watch);
struct pg_pool pg_shared_pool = PG_POOL(shared);
struct pg_pool pg_frames_pool = PG_POOL(frames);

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
		shared = pg_pool_take(&pg_shared_pool);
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
		pg_pool_free(&pg_shared_pool, watch->shared);
	if (watch->frames)
		pg_pool_free(&pg_frames_pool, watch->frames);
	pg_pool_free(&pg_watch_pool, watch);
}

/* @shared is that of the task's process, if it has one. */
struct pg_watch *pg_watch_create(struct pg_session *session, struct pg_task *t,
				 struct pg_shared *shared)
{
	struct pg_watch *watch = pg_pool_take(&pg_watch_pool);

	if (!watch)
		return NULL;
	if (session->settings.per_process) {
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
struct pg_watch *pg_watch_find_or_create(struct pg_session *session, struct pg_task *t)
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
	watch = pg_watch_create(
		session, t, session->settings.per_process ? shared_of_siblings(session, t) : NULL);
	return watch ?: ERR_PTR(-ENOMEM);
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

/* For a thread that exits. Returns whether it was the last of its process. */
bool pg_watch_leave_process(struct pg_watch *watch)
{
	unsigned long flags = pg_session_lock(watch->session);
	bool last = !--watch->shared->live;

	pg_session_unlock(watch->session, flags);
	return last;
}

/* Reorders the session's list. With NULL for @other, the watch goes to the front. */
void pg_watch_put_after(struct pg_watch *watch, struct pg_watch *other)
{
	lockdep_assert_held(&pg_tasks_lock);
	list_move(&watch->in_session, other ? &other->in_session : &watch->session->watches);
}

void pg_watch_put_last(struct pg_watch *watch)
{
	lockdep_assert_held(&pg_tasks_lock);
	list_move_tail(&watch->in_session, &watch->session->watches);
}

/*
 * Call once the task's record cannot be found any more. The task's own list stays whole, for readers
 * who have reached the record already.
 */
void pg_watch_free_all(struct pg_task *t)
{
	struct hlist_node *next;
	struct pg_watch *watch;

	lockdep_assert_held(&pg_tasks_lock);
	hlist_for_each_entry_safe(watch, next, &t->watches, in_task) {
		list_del(&watch->in_session);
		call_rcu(&watch->rcu, free_watch);
	}
}

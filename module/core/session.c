// SPDX-License-Identifier: GPL-2.0-only
/*
 * A session's record: its memory, its id and its lock. attach/lifetime.c begins and ends its life.
 * Task context, but for the lock, the sum of calls and pg_session_put(), which work anywhere.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/session.h"

static DEFINE_XARRAY_ALLOC1(sessions);
static u32 next_id;
static DEFINE_PER_CPU(bool, holds_session_lock);

/* A trigger can fire under any lock, so nothing is ever taken inside this one. */
unsigned long pg_session_lock(struct pg_session *session) __acquires(&session->lock)
{
	unsigned long flags;

	local_irq_save(flags);
	this_cpu_write(holds_session_lock, true);
	raw_spin_lock(&session->lock);
	return flags;
}

void pg_session_unlock(struct pg_session *session, unsigned long flags) __releases(&session->lock)
{
	raw_spin_unlock(&session->lock);
	this_cpu_write(holds_session_lock, false);
	local_irq_restore(flags);
}

/* A trigger can even fire inside the locking code itself. */
bool pg_session_can_lock(void)
{
	return !in_nmi() && !this_cpu_read(holds_session_lock);
}

u64 pg_session_calls(struct pg_session *session)
{
	u64 calls = 0;
	int cpu;

	if (!pg_session_has_heard(session))
		return 0;
	for_each_possible_cpu(cpu)
		calls += READ_ONCE(per_cpu_ptr(session->counters, cpu)->calls);
	return calls;
}

static void free_names(struct pg_name_table *names)
{
	int i;

	for (i = 0; names && i < ARRAY_SIZE(names->selected); i++)
		kfree(names->selected[i]);
	for (i = 0; names && i <= names->nr_functions; i++)
		kfree(names->functions[i]);
	kfree(names);
}

static void free_session(struct rcu_head *head)
{
	struct pg_session *session = container_of(head, struct pg_session, rcu);

	free_names(session->names);
	kfree(session->tallies);
	free_percpu(session->counters);
	put_pid(session->creator);
	put_cred(session->cred);
	kfree(session);
}

void pg_session_put(struct pg_session *session)
{
	if (session && refcount_dec_and_test(&session->refs))
		call_rcu(&session->rcu, free_session);
}

/* Returns a session that no other task can find yet, or an error. */
struct pg_session *pg_session_create(void)
{
	struct pg_quota *quota = pg_quota_add_session();
	struct pg_session *session;

	if (IS_ERR(quota))
		return ERR_CAST(quota);
	session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	if (session)
		session->counters = alloc_percpu_gfp(struct perfgate_stats, GFP_KERNEL_ACCOUNT);
	if (!session || !session->counters) {
		kfree(session);
		pg_quota_remove_session(quota);
		return ERR_PTR(-ENOMEM);
	}
	session->quota = quota;
	session->unusual = BIT(PG_UNUSUAL_UNHEARD);
	INIT_LIST_HEAD(&session->events);
	INIT_LIST_HEAD(&session->cpu_wide_events);
	INIT_LIST_HEAD(&session->in_cpu_wide);
	INIT_LIST_HEAD(&session->watches);
	xa_init_flags(&session->latest_sources, XA_FLAGS_ACCOUNT);
	session->created_ns = ktime_get_ns();
	session->creator = get_pid(task_tgid(current));
	get_task_comm(session->comm, current);
	session->cred = get_current_cred();
	session->may_kill = ns_capable_noaudit(current_user_ns(), CAP_KILL);
	session->may_profile_all = ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
				   ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
	mutex_init(&session->mutex);
	raw_spin_lock_init(&session->lock);
	refcount_set(&session->refs, 1);
	return session;
}

/* Gives it an id, under which pg_session_next() finds it. */
int pg_session_publish(struct pg_session *session)
{
	int err = xa_alloc_cyclic(&sessions, &session->id, session, xa_limit_32b, &next_id,
				  GFP_KERNEL_ACCOUNT);

	return min(err, 0);
}

void pg_session_unpublish(struct pg_session *session)
{
	xa_erase(&sessions, session->id);
}

/* Gives up the reference that pg_session_create() returned. Call once it has no event or watch. */
void pg_session_destroy(struct pg_session *session)
{
	xa_destroy(&session->latest_sources);
	pg_quota_remove_session(session->quota);
	pg_session_put(session);
}

/* Returns a reference to the session with the next higher id, or NULL. */
struct pg_session *pg_session_next(u64 after)
{
	struct pg_session *session;
	unsigned long id = after;

	xa_lock(&sessions);
	session = pg_session_get(xa_find_after(&sessions, &id, U32_MAX, XA_PRESENT));
	xa_unlock(&sessions);
	return session;
}

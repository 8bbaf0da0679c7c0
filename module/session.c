// SPDX-License-Identifier: GPL-2.0-only
/*
 * A session's life, from the open of the device to its last close.
 * Task context under session->mutex, but for the lock and pg_session_put(), which work anywhere.
 */
#include <linux/slab.h>

#include "compat/perf.h"
#include "group.h"
#include "hooks.h"
#include "pool.h"
#include "quota.h"
#include "session.h"
#include "watch.h"

LIST_HEAD(pg_wide_sessions);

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

void pg_session_add_wide(struct pg_session *session)
{
	raw_spin_lock_irq(&pg_tasks_lock);
	if (list_empty(&session->in_wide))
		list_add_tail_rcu(&session->in_wide, &pg_wide_sessions);
	raw_spin_unlock_irq(&pg_tasks_lock);
}

/* Whether a CPU-wide event of the session could sample the current task. Needs RCU. */
bool pg_session_covers_current(struct pg_session *session)
{
	struct pg_event *weak;

	list_for_each_entry_rcu(weak, &session->wide_events, in_wide) {
		if (pg_current_in_cgroup(weak->cgroup))
			return true;
	}
	return false;
}

/* A sweep takes time for every event, so a large session gets fewer. */
static void schedule_sweep(struct pg_session *session)
{
	queue_delayed_work(system_long_wq, &session->sweep,
			   msecs_to_jiffies(200 + READ_ONCE(session->nr_events) / 100));
}

/* The backstop for what no probe sees: a last reference that goes by munmap or exit, a disarming. */
static void sweep(struct work_struct *work)
{
	struct pg_session *session = container_of(work, struct pg_session, sweep.work);

	/* A profiler can stall whoever holds the mutex, and must not tie up workers that way. */
	if (!mutex_trylock(&session->mutex)) {
		schedule_sweep(session);
		return;
	}
	pg_group_review_all(session);
	pg_stats_check_probes(session);
	if (!session->ended && session->nr_events)
		schedule_sweep(session);
	mutex_unlock(&session->mutex);
}

void pg_session_start_sweeping(struct pg_session *session)
{
	lockdep_assert_held(&session->mutex);
	if (!session->hears_closes)
		session->hears_closes = pg_hooks_hear_closes();
	schedule_sweep(session);
}

static void free_session(struct rcu_head *head)
{
	struct pg_session *session = container_of(head, struct pg_session, rcu);

	pg_stats_destroy(&session->stats);
	put_pid(session->creator);
	put_cred(session->cred);
	kfree(session);
}

void pg_session_put(struct pg_session *session)
{
	if (session && refcount_dec_and_test(&session->refs))
		call_rcu(&session->rcu, free_session);
}

static struct pg_session *allocate(void)
{
	struct pg_session *session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);

	if (!session)
		return NULL;
	if (pg_stats_init(&session->stats)) {
		kfree(session);
		return NULL;
	}
	session->start_open = true;
	session->unusual = BIT(PG_UNUSUAL_UNHEARD);
	pg_census_init(session);
	INIT_LIST_HEAD(&session->events);
	INIT_LIST_HEAD(&session->wide_events);
	INIT_LIST_HEAD(&session->in_wide);
	INIT_LIST_HEAD(&session->watches);
	xa_init_flags(&session->latest_sources, XA_FLAGS_ACCOUNT);
	INIT_DELAYED_WORK(&session->sweep, sweep);
	session->creator = get_pid(task_tgid(current));
	get_task_comm(session->comm, current);
	session->cred = get_current_cred();
	session->may_kill = ns_capable_noaudit(current_user_ns(), CAP_KILL);
	mutex_init(&session->mutex);
	raw_spin_lock_init(&session->lock);
	refcount_set(&session->refs, 1);
	pg_stats_check_probes(session);
	return session;
}

struct pg_session *pg_session_create(void)
{
	struct pg_quota *quota = pg_quota_add_session();
	struct pg_session *session;
	int err = -ENOMEM;

	if (IS_ERR(quota))
		return ERR_CAST(quota);
	session = allocate();
	if (session) {
		session->quota = quota;
		err = xa_alloc_cyclic(&sessions, &session->id, session, xa_limit_32b, &next_id,
				      GFP_KERNEL_ACCOUNT);
	}
	if (err < 0) {
		pg_session_put(session);
		pg_quota_remove_session(quota);
		return ERR_PTR(err);
	}
	pg_pools_widen(1);
	return session;
}

static void set_settings(struct pg_session *session, const struct perfgate_config *config)
{
	session->scope = config->scope;
	session->start_open = config->start == PERFGATE_START_OPEN;
	session->all_open = session->start_open;
	session->any_process = config->flags & PERFGATE_CONFIG_ANY_PROCESS;
	session->ignores_calls = config->flags & PERFGATE_CONFIG_IGNORE_CALLS;
	session->ignores_triggers = config->flags & PERFGATE_CONFIG_IGNORE_TRIGGERS;
	session->has_proxies = config->flags & PERFGATE_CONFIG_PROXY_CALLS;
	session->has_triggers = session->has_proxies && session->ignores_calls;
	assign_bit(PG_UNUSUAL_OWN_STATE, &session->unusual,
		   config->scope == PERFGATE_SCOPE_ALL || session->ignores_calls ||
			   session->has_proxies);
}

int pg_session_configure(struct pg_session *session, const struct perfgate_config *config)
{
	static const struct perfgate_config defaults;
	int err = 0;

	lockdep_assert_held(&session->mutex);
	if (session->fixed)
		return -EBUSY;
	set_settings(session, config);
	if (session->scope == PERFGATE_SCOPE_ALL)
		err = pg_watch_broadly(session, session->any_process);
	if (err) {
		pg_watch_undo(session);
		set_settings(session, &defaults);
	}
	session->fixed = !err;
	return err;
}

void pg_session_end(struct pg_session *session)
{
	xa_erase(&sessions, session->id);

	mutex_lock(&session->mutex);
	session->ended = true;
	pg_group_leave_all(session);
	mutex_unlock(&session->mutex);
	cancel_delayed_work_sync(&session->sweep);
	xa_destroy(&session->latest_sources);

	/* First, since a session on this list gains watches. */
	raw_spin_lock_irq(&pg_tasks_lock);
	if (!list_empty(&session->in_wide))
		list_del_rcu(&session->in_wide);
	raw_spin_unlock_irq(&pg_tasks_lock);
	pg_watch_remove_all(session);
	pg_census_end(session);

	if (session->hears_closes)
		pg_hooks_ignore_closes();
	pg_pools_widen(-1);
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

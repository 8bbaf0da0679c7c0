/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SESSION_H
#define PG_SESSION_H

#include <linux/cred.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "uapi/perfgate.h"
#include "census.h"
#include "stats.h"

enum {
	PG_UNUSUAL_UNHEARD, /* there has been no call yet */
	PG_UNUSUAL_OWN_STATE, /* scope all, or triggers: see move.c */
	PG_UNUSUAL_CENSUS, /* each move takes a census */
};

struct pg_session {
	/* The settings. They cannot change once a watch or a weak event refers to the session. */
	u8 scope;
	bool start_open;
	bool any_process;
	bool ignores_calls;
	bool ignores_triggers;
	bool has_proxies;
	u8 sampling; /* these two: PERFGATE_SAMPLING_*, and a mask; fixed while there are events */
	u8 contexts;

	/* PG_UNUSUAL_*: why a call cannot take the quick path. */
	unsigned long unusual;

	/* Written under the mutex. */
	bool fixed; /* it is too late to configure */
	bool adopting;
	bool ended;
	bool has_triggers; /* or has had, or takes some calls for hits */
	bool watches_everyone;
	bool hears_closes;
	unsigned int nr_events;
	unsigned int nr_switched;
	unsigned int nr_cpu_wide; /* among those that obey the gate */

	/* Scope all. The gate is written under the lock, and the switches' view under the mutex. */
	bool all_open;
	bool voted;
	unsigned int open_votes;
	bool aim_open; /* what switched events obey */
	u8 applied; /* the state that all of them are in, or unset */

	struct pg_stats stats;
	struct pg_census census;

	struct list_head events;
	struct list_head wide_events; /* the filtered CPU-wide ones; RCU */
	struct list_head in_wide; /* under pg_tasks_lock; RCU */
	struct list_head watches; /* under pg_tasks_lock */
	struct xarray latest_sources; /* by target: the event that a new sink would serve */
	struct delayed_work sweep;

	u32 id;
	struct pid *creator;
	char comm[TASK_COMM_LEN];
	const struct cred *cred;
	bool may_kill; /* the creator had CAP_KILL in its user namespace */
	struct pg_quota *quota;

	struct mutex mutex; /* guards the weak events and their modes */
	raw_spinlock_t lock; /* guards what a trigger changes; see pg_session_lock() */
	refcount_t refs; /* for its memory. It ends with its file, which may be earlier. */
	struct rcu_head rcu;
};

/* Sessions that have had filtered CPU-wide events. They hear tasks that they do not watch. */
extern struct list_head pg_wide_sessions;

struct pg_session *pg_session_create(void);
int pg_session_configure(struct pg_session *session, const struct perfgate_config *config);
void pg_session_end(struct pg_session *session);
struct pg_session *pg_session_next(u64 after);
void pg_session_put(struct pg_session *session);
void pg_session_start_sweeping(struct pg_session *session);

unsigned long pg_session_lock(struct pg_session *session);
void pg_session_unlock(struct pg_session *session, unsigned long flags);
bool pg_session_can_lock(void);

void pg_session_add_wide(struct pg_session *session);
bool pg_session_covers_current(struct pg_session *session);

static inline bool pg_session_has_heard(struct pg_session *session)
{
	return !test_bit(PG_UNUSUAL_UNHEARD, &session->unusual);
}

static inline struct pg_session *pg_session_get(struct pg_session *session)
{
	if (session)
		refcount_inc(&session->refs);
	return session;
}

#endif

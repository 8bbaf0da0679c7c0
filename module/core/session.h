/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_SESSION_H
#define PG_CORE_SESSION_H

#include <linux/cred.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "core/counters.h"
#include "core/quota.h"

/* Why a call cannot take the quick path. */
enum {
	PG_UNUSUAL_UNHEARD, /* there has been no move yet */
	PG_UNUSUAL_OVERRIDES, /* scope all, or triggers: see gate/override.c */
	PG_UNUSUAL_CENSUS, /* each move takes a census */
	PG_UNUSUAL_TALLIES,
};

/* By attach/settings.c, under the mutex. None can change while a watch or an event depends on it. */
struct pg_settings {
	u8 scope;
	bool has_followers, per_process, one_gate; /* what the scope is like: see gate/scope.h */
	bool start_open;
	bool any_process;
	bool ignores_calls;
	bool ignores_triggers;
	bool ignores_names;
	bool has_proxies;
	bool is_strict; /* PERFGATE_CONFIG_STRICT_PATHS */
	u8 nr_selected; /* regions */
	bool refines; /* a sample needs more than a look at the gate */
	u8 sampling; /* PERFGATE_SAMPLING_* */
	u8 contexts; /* a mask */
	bool frozen; /* it is too late to configure */
};

struct pg_name {
	u8 length;
	char text[];
};

/* By region/table.c, under the mutex. An entry lasts as long as the session. */
struct pg_name_table {
	struct pg_name *selected[PERFGATE_MAX_SELECTED];
	struct pg_name *functions[PERFGATE_MAX_FUNCTIONS + 1]; /* from 1 */
	unsigned int nr_functions;
};

/* By gate/scope_all.c. The first four are under the session's lock, the others under its mutex. */
struct pg_scope_all {
	bool open;
	bool voted;
	unsigned int open_votes;
	unsigned int inside; /* threads whose watches say so */
	bool switch_open; /* the state that switched events obey, which follows open */
	u8 applied; /* the state that all of them are in, or unset while they are being switched */
};

/* By gate/open_time.c, under the session's lock. */
struct pg_open_time {
	bool seen_open;
	int open_tasks;
	u64 last_change_ns;
	u64 open_ns;
	u64 task_open_ns;
};

/* By gate/moves.c. The openers are under the session's lock. */
struct pg_moves {
	bool idle_first_call;
	u64 before_first_call_ns;
	unsigned int nr_openers;
	bool more_openers;
	pid_t opener_tgids[PERFGATE_MAX_OPENERS];
	struct perfgate_opener openers[PERFGATE_MAX_OPENERS];
};

/* By region/left_open.c, under pg_tasks_lock. struct perfgate_stats describes them. */
struct pg_left_open {
	u64 calls, names;
	char comm[TASK_COMM_LEN];
	char name[PERFGATE_MAX_NAME + 1];
};

#define PG_CENSUS_PROGRAMS 16

/* By gate/census.c. CPU times; struct perfgate_stats describes the first five. */
struct pg_census_sums {
	u64 followed_ns;
	u64 unfollowed_ns;
	u64 detached_ns;
	u64 cut_off_ns;
	u64 beside_ns;
	/* Of tasks with regions of their own: all their closed time, and that in others' regions. */
	u64 closed_ns;
	u64 out_of_turn_ns;
};

/* By gate/census.c, under pg_tasks_lock. */
struct pg_census {
	struct pg_census_sums of_exited;
	u32 open_programs[PG_CENSUS_PROGRAMS];
	unsigned int nr_open_programs;
	bool overlapped; /* two tasks have been in regions of their own at once */
	int budget; /* in tasks to look at */
	int strays; /* how many more stray closes get a census beyond the budget */
	u64 calls; /* at the last census, if that spent the budget */
	unsigned long birth;
	struct delayed_work refill;
};

struct pg_tallies;

struct pg_session {
	struct pg_settings settings;
	struct pg_scope_all all;

	/* Atomic bits, PG_UNUSUAL_*, and sums for each CPU. Any file may change these. */
	unsigned long unusual;
	struct perfgate_stats __percpu *counters;

	/* By gate/override.c, under the mutex. */
	bool has_triggers; /* or has had, or takes some calls for hits */

	/* By gate/open_time.c, under the mutex and the lock. */
	unsigned int nr_switched;

	/* By core/event.c, under the mutex. */
	struct list_head events;
	unsigned int nr_events;

	/* By core/watch.c, under pg_tasks_lock. */
	struct list_head watches;

	/* By gate/watching.c, under the mutex. */
	bool watches_everyone;

	/* By gate/cpu_wide.c. The lists are read under RCU. */
	unsigned int nr_cpu_wide; /* events that obey the gate; under the mutex */
	struct list_head cpu_wide_events; /* the filtered ones; under the mutex */
	struct list_head in_cpu_wide; /* under pg_tasks_lock */

	/* By gate/hearing.c, under the mutex. */
	bool hears_everyone;

	/* By gate/ties.c, under the mutex. */
	bool has_sought_workers;

	/* By gate/pairing.c. */
	unsigned long sources; /* a bit for each source of moves and each state that it has set */

	/* By gate/names.c, as atomic bits. */
	unsigned long names_state; /* PERFGATE_STATE_* */

	/* By region/table.c. */
	struct pg_name_table *names; /* NULL until it has one */
	unsigned long selected_seen; /* atomic bits */

	/* By region/boundary.c, under pg_tasks_lock: whether the path of that pass is selected. */
	u64 pass;
	bool pass_is_selected;

	/* By region/misuse.c, under pg_tasks_lock. */
	char overtaken_name[PERFGATE_MAX_NAME + 1];

	/* By tally/store.c, under the mutex. Once set it stays, and is freed with the session. */
	struct pg_tallies *tallies;

	/* By switch/user_enable.c: when the profiler disabled an event, unless it has gone on since. */
	u64 disabled_ns;
	u64 enabled_ns; /* when it last enabled one; an exec does not count */

	/* By sample/sink.c, under the mutex. */
	struct xarray latest_sources; /* by target: the event that a new sink would serve */

	/* By attach/adopt.c. */
	bool adopting; /* under the mutex */
	bool child_killed; /* under pg_tasks_lock */

	/* By gate/deaths.c, under pg_tasks_lock. */
	struct perfgate_death deaths[PERFGATE_MAX_DEATHS];

	/* By attach/sweep.c, under the mutex. */
	struct delayed_work sweep;
	bool hears_closes;
	bool disarmed; /* the probes were found so */

	/* By attach/lifetime.c. */
	bool ended; /* under the mutex */
	u64 missed_before; /* these two: by the whole module, when the session began */
	u64 missed_locks_before;

	struct pg_open_time open_time;
	struct pg_moves moves;
	struct pg_census census;
	struct pg_left_open left_open;

	/* By core/session.c. */
	u32 id;
	u64 created_ns;
	struct pid *creator;
	char comm[TASK_COMM_LEN];
	const struct cred *cred;
	bool may_kill; /* the creator had CAP_KILL in its user namespace */
	bool may_profile_all; /* it had CAP_PERFMON */
	struct pg_quota *quota;

	struct mutex mutex; /* guards the weak events and their modes */
	raw_spinlock_t lock; /* guards what a trigger changes; see pg_session_lock() */
	refcount_t refs; /* for its memory. It ends with its file, which may be earlier. */
	struct rcu_head rcu;
};

static inline bool pg_session_has_heard(struct pg_session *session)
{
	return !test_bit(PG_UNUSUAL_UNHEARD, &session->unusual);
}

/* Whether some of its triggers are on functions that are regions. */
static inline bool pg_session_has_functions(struct pg_session *session)
{
	struct pg_name_table *table = READ_ONCE(session->names);

	return unlikely(table) && READ_ONCE(table->nr_functions);
}

static inline struct pg_session *pg_session_get(struct pg_session *session)
{
	if (session)
		refcount_inc(&session->refs);
	return session;
}

unsigned long pg_session_lock(struct pg_session *session);
void pg_session_unlock(struct pg_session *session, unsigned long flags);
bool pg_session_can_lock(void);
u64 pg_session_calls(struct pg_session *session);
void pg_session_put(struct pg_session *session);
struct pg_session *pg_session_create(void);
int pg_session_publish(struct pg_session *session);
void pg_session_unpublish(struct pg_session *session);
void pg_session_destroy(struct pg_session *session);
struct pg_session *pg_session_next(u64 after);

#endif

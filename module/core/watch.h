/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_WATCH_H
#define PG_CORE_WATCH_H

#include "core/session.h"
#include "core/task.h"

/* Why a session watches a task. */
#define PG_CARRIES BIT(0) /* the task has a copy of a weak event */
#define PG_THREADS_INHERIT BIT(1)
#define PG_PROCESSES_INHERIT BIT(2)
#define PG_BROAD BIT(3) /* the session hears the task and all that it makes, copy or not */

/* What the watches of one process share, in a scope with a gate or a vote for each process. */
struct pg_shared {
	/* By core/watch.c. */
	refcount_t refs;
	unsigned int live; /* threads that have not exited; under session->lock */

	/* By gate/override.c, under session->lock. */
	u8 override;

	/* By gate/trigger.c, under session->lock. */
	unsigned int inside; /* threads that are inside a function with triggers, or a pair */

	/* By gate/pairing.c, under pg_tasks_lock. */
	u64 counted; /* the stamp of the last count of open regions that met it */
};

/* By gate/pairing.c, in the task itself: its own opens and closes, as one session heard them. */
struct pg_pairing {
	u32 opens; /* by triggers */
	u8 hit; /* what its latest trigger said, unless a call came after it */
	u8 depth; /* opens that found its region open already */
	u8 reentries; /* entries to a function at the level of an earlier one */
	bool jumped; /* it has called longjmp inside a function */
	bool split;
};

/* By gate/census.c, under pg_tasks_lock, but for the three requests, which the task itself sets. */
struct pg_census_entry {
	u64 since; /* when it was last looked at; 0 for never */
	u64 runtime; /* the CPU time that has been charged so far */

	/* CPU time by where it stood, and the wall time of its own regions. */
	u64 open_ns, closed_ns, beside_ns, sibling_ns, own_wall_ns;
	/* Against its maker: in regions that it sat out whole, and in those in which it moved too. */
	u64 against_ns, partly_against_ns;
	u64 cut_off_ns;
	/* These wait for the end of a region, which shows what they were. */
	u64 maybe_against_ns, maybe_cut_off_ns;

	u32 makers_stamp, own_stamp; /* at the start of the maker's region */
	u32 sat_out, makers_opens; /* regions that it sat out, and how many its maker had by then */
	u8 where;
	bool listed;
	bool strayed; /* some task of its program has closed for another */
	bool wanted, stray, was_cut_off; /* the requests */
};

struct pg_pair_hit {
	u64 trigger;
	unsigned long ip, sp;
	u8 function, role;
};

/* By region/frames.c, in the task itself: the functions with names, and the pairs, that it is inside. */
struct pg_frames {
	unsigned long sp[PERFGATE_MAX_LEVELS]; /* at the entry */
	u64 entered_ns[PERFGATE_MAX_LEVELS];
	u8 function[PERFGATE_MAX_LEVELS];
	u8 position[PERFGATE_MAX_LEVELS]; /* how many of its marker's levels and slots come first */
	u8 count;

	/* By region/pairs.c. Frames that go take their share of the first two along. */
	u32 pairs; /* a bit for each frame that is a pair's */
	u32 skipped; /* open pairs past the last level */
	u32 repeats[PERFGATE_MAX_LEVELS]; /* open pairs of the same name, directly inside */
	struct pg_pair_hit latest;
	u32 noted; /* a bit for each pair that has the next of the notes */
	u8 ending_note; /* 1 plus the index of that of the pair which is ending now, or 0 */
	struct perfgate_note notes[PERFGATE_MAX_PAIR_NOTES];
};

/* By gate/others.c, in the task itself. The times are those of its latest look. */
struct pg_others {
	bool is_among, is_timed;
	u64 since, runtime;
	unsigned long switches;
};

struct pg_ledger;

/* Ties a session to a task whose calls it hears. */
struct pg_watch {
	/* By core/watch.c. */
	struct hlist_node in_task;
	union {
		struct list_head in_session;
		struct rcu_head rcu;
	};
	struct pg_session *session;
	struct pg_task *task;
	struct pg_shared *shared;

	/* By gate/watching.c. */
	u8 why;
	bool before_exec; /* the task is a profiler's child that waits to exec the program */

	/* By gate/override.c, under session->lock. */
	u8 override;

	/* By gate/names.c, under pg_tasks_lock or in the task itself. */
	bool inside; /* at its last boundary the task had a path, with a selected name if there are any */

	/* By gate/moves.c, in the task itself. */
	bool named; /* its process is among the session's openers */
	bool brackets; /* with tallies: it has opened its gate from user mode, and not closed it */

	/* By gate/scope_all.c, in the task itself. */
	bool must_switch; /* it moved the session's gate, and has yet to switch the events */

	/* By gate/open_time.c. The first is under session->lock; the task itself writes the rest. */
	bool counted_open;
	u64 awake_since; /* when it last enabled its copies, or 0 */
	u64 runtime_then;
	unsigned long sleeps_then;

	/* By gate/trigger.c, in the task itself. */
	unsigned long frame; /* the stack pointer at its outermost entry to a function, or 0 */
	bool paired; /* the gate has heard that it is inside a pair */
	u64 held_ns; /* when it came into either, perhaps before a fork; 0 if it never has */

	/* By gate/ties.c, under pg_tasks_lock. */
	u64 born_ns; /* 0 for a task that is older than the session */
	u8 tied_frames; /* those that other tasks were started in */

	/* By tally/enrol.c, under pg_tasks_lock. */
	bool tallied;
	bool is_latecomer; /* it has not been tallied since its fork */
	struct pg_ledger *ledger; /* NULL until the task's first work */

	/* By tally/readings.c, under session->mutex: those of the roots that were opened on it. */
	u64 counters_taken;

	struct pg_frames *frames; /* NULL until it has entered one */
	struct pg_pairing pairing;
	struct pg_others others;
	struct pg_census_entry census;
};

extern struct pg_pool pg_watch_pool, pg_shared_pool, pg_frames_pool;

static inline struct pg_watch *pg_watch_find(struct pg_task *t, struct pg_session *session)
{
	struct pg_watch *watch;

	hlist_for_each_entry_rcu(watch, &t->watches, in_task, lockdep_is_held(&pg_tasks_lock)) {
		if (watch->session == session)
			return watch;
	}
	return NULL;
}

/* Whether it is inside a function with triggers, or a pair. */
static inline bool pg_is_held(struct pg_watch *watch)
{
	return READ_ONCE(watch->frame) || READ_ONCE(watch->paired);
}

/* For the current task. */
static inline bool pg_is_in_pair(struct pg_watch *watch)
{
	return watch->frames && watch->frames->pairs;
}

/* Whether the task may have switched copies of this session's events. */
static inline bool pg_watch_is_switched(struct pg_watch *watch)
{
	return READ_ONCE(watch->session->nr_switched) && (READ_ONCE(watch->why) & PG_CARRIES);
}

struct pg_watch *pg_watch_create(struct pg_session *session, struct pg_task *t,
				 struct pg_shared *shared);
struct pg_watch *pg_watch_find_or_create(struct pg_session *session, struct pg_task *t);
void pg_watch_remove_all(struct pg_session *session);
bool pg_watch_leave_process(struct pg_watch *watch);
void pg_watch_put_after(struct pg_watch *watch, struct pg_watch *other);
void pg_watch_put_last(struct pg_watch *watch);
void pg_watch_free_all(struct pg_task *t);

#endif

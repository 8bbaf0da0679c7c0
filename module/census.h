/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CENSUS_H
#define PG_CENSUS_H

#include <linux/workqueue.h>

#include "uapi/perfgate.h"
#include "task.h"

/* A census runs with interrupts off, so it looks at no more tasks than this. */
#define PG_CENSUS_TASKS 512
#define PG_CENSUS_PROGRAMS 16

struct pg_session;
struct pg_watch;

/* CPU times. struct perfgate_stats describes the first five. */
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

/* Under pg_tasks_lock. */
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

/* One task's part. Under pg_tasks_lock, but for the three requests, which the task itself sets. */
struct pg_census_entry {
	u64 since; /* when it was last looked at; 0 for never */
	u64 runtime;
	u64 open_ns, closed_ns, beside_ns, sibling_ns, own_wall_ns;
	u64 against_ns, partly_against_ns, cut_off_ns;
	u64 maybe_against_ns, maybe_cut_off_ns;
	u32 makers_stamp, own_stamp, makers_opens, sat_out;
	u8 where;
	bool listed;
	bool wanted, stray, was_cut_off;
};

void pg_census_init(struct pg_session *session);
void pg_census_end(struct pg_session *session);
void pg_census_enlist(struct pg_watch *watch, struct pg_watch *maker);
unsigned long pg_census_ask(struct pg_watch *watch, enum pg_state state, bool held, bool was_open);
void pg_census_take_wanted(struct pg_task *t);
void pg_census_exit(struct pg_watch *watch);
void pg_census_report(struct pg_session *session, struct perfgate_stats *out);

#endif

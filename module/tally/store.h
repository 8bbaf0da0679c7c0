/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_STORE_H
#define PG_TALLY_STORE_H

#include <linux/hashtable.h>
#include <linux/llist.h>

#include "core/watch.h"
#include "tally/waker_chain.h"

#define PG_NODE_HASH_BITS 10

/* Sums for one path. Those of a ledger are under its lock. */
struct pg_row {
	struct pg_node *node;
	struct pg_row *successor; /* the one that its thread entered next, last time: a guess */
	u32 *histogram; /* NULL until its thread begins a call */
	bool shared;
	raw_spinlock_t lock; /* if it is shared */
	struct perfgate_sums sums;
	struct perfgate_reading counters[];
};

/* A path, in its session's tree. Once it can be found, only @other changes. */
struct pg_node {
	struct hlist_node in_table;
	struct pg_node *parent; /* NULL for the empty path */
	struct pg_row *shared; /* for followers that have no row of their own */
	u32 id;
	bool selected; /* it has a selected name */
	bool is_other;
	u8 length;
	struct pg_node *other; /* stands for the paths right under it that found no room */
	char name[] __aligned(sizeof(u64)); /* padded to whole words */
};

enum pg_level_kind {
	PG_LEVEL_INHERITED, /* another thread began it, so it is no call */
	PG_LEVEL_PARTIAL, /* it began before the session */
	PG_LEVEL_CALL,
};

struct pg_ledger_level {
	struct pg_row *row;
	u64 start_ns;
	u64 inner_ns; /* of the calls inside that have ended */
	u8 kind;
	bool measured; /* the gate has been open in it */
};

/* What a counter read when its gains were last added to a row. */
struct pg_last_reading {
	u64 id; /* of the copy */
	struct perfgate_reading reading;
};

/* One thread's rows, and where it stands. It outlives the thread, and may then serve another. */
struct pg_ledger {
	/* By tally/store.c. */
	raw_spinlock_t lock;
	struct pg_tallies *tallies;
	struct xarray rows; /* by their nodes' ids */
	struct llist_node in_spares;

	/* By tally/enrol.c. This and all below is cleared for each thread. */
	struct pg_watch *watch; /* NULL once its task has been freed */
	u32 tid;
	char comm[TASK_COMM_LEN];
	bool exited;
	bool had_last_reading;

	/* By tally/ledger.c. Followers read the first two without the lock. */
	struct pg_node *node; /* its path */
	bool leads; /* that is its own, and the levels hold it */
	u8 depth;
	u8 fresh; /* the first level that began at its latest boundary */
	struct pg_row *row; /* where its counters' gains go */
	u64 since_ns; /* its latest boundary */
	struct pg_ledger_level
		levels[PERFGATE_MAX_LEVELS + 1]; /* the first is for the empty path */

	/* By tally/levels.c, and for a single push or pop by tally/update.c. */
	bool placed; /* it has found its path once, or has given up */
	bool starting; /* its fresh levels will start again, at the end of the task's work */
	bool cut_short; /* the levels that are ending now are unfinished */
	bool stale; /* the levels do not hold the whole path */
	bool in_step; /* they are those of the block at that state, with no function between */
	u8 newcomers; /* the kind of a level that appears */
	u8 borrowed; /* the levels of a followed marker, around its own functions */
	u32 state;
	const struct pg_marker *marker; /* its own; only compared */
	struct pg_row *entered; /* at its latest push */
	u8 levels_before[PERFGATE_MARKER_SLOTS];

	/* By tally/records.c, in NMI too: since_ns at the latest sample on its path. */
	u64 sampled_ns;

	/* By tally/scheduler.c. */
	struct pg_row *waiting; /* while it is on no CPU, in a call of its own */
	struct pg_node *waited_in;
	bool blocked;
	u64 left_ns, woken_ns;
	u64 waited_ns[PERFGATE_NR_WAITS]; /* its latest wait; records.c clears what it writes */

	/* By tally/readings.c. */
	bool counts; /* the profiler had enabled one of its counters, at the last reading */
	struct pg_last_reading last[];
};

struct pg_tallies {
	/* By tally/store.c, under the mutex. What it makes lasts until the session ends. */
	u32 flags; /* PERFGATE_TALLIES_* */
	unsigned int room; /* for counters, in each row and ledger */
	struct pg_session *session;
	struct pg_node *root;
	u32 seed;
	DECLARE_HASHTABLE(table, PG_NODE_HASH_BITS);
	struct xarray nodes; /* by id */
	struct xarray ledgers; /* from 1 */
	unsigned int nr_nodes, nr_ledgers;
	struct llist_head spares;
	size_t bytes;
	unsigned long starved_until; /* memory ran out: nobody asks again before then */
	bool ended;
	struct mutex mutex;

	/* By tally/readings.c, under session->mutex. */
	struct perfgate_counter counters[PERFGATE_MAX_COUNTERS];
	unsigned int nr_counters;

	/* By tally/followers.c: the CPUs that are running a thread which has no marker of its own. */
	struct cpumask followers ____cacheline_aligned;
};

/* What a boundary found missing. Probes cannot allocate, so the task's work provides it. */
struct pg_lack {
	enum {
		PG_LACKS_NOTHING,
		PG_LACKS_LEDGER,
		PG_LACKS_NODE, /* under the node, with the name */
		PG_LACKS_ROW, /* for the node */
		PG_LACKS_HISTOGRAM, /* in that row */
	} what;
	struct pg_ledger *ledger;
	struct pg_node *node;
	char name[PERFGATE_MAX_NAME + 1];
};

static inline struct pg_ledger *pg_ledger_of(struct pg_watch *watch)
{
	return READ_ONCE(watch->ledger);
}

static inline size_t pg_ledger_size(const struct pg_tallies *tallies)
{
	return sizeof(struct pg_ledger) + tallies->room * sizeof(struct pg_last_reading) +
	       (tallies->flags & PERFGATE_TALLIES_WAKERS ? sizeof(struct pg_wakers) : 0);
}

/* NULL unless its session asks for them. */
static inline struct pg_wakers *pg_ledger_wakers(struct pg_ledger *ledger)
{
	if (!(ledger->tallies->flags & PERFGATE_TALLIES_WAKERS))
		return NULL;
	return (void *)(ledger->last + ledger->tallies->room);
}

static inline bool pg_node_is_named(const struct pg_node *node, const char *name, size_t length)
{
	return node->length == length && !memcmp(node->name, name, length);
}

static inline bool pg_store_is_starved(struct pg_tallies *tallies)
{
	unsigned long until = READ_ONCE(tallies->starved_until);

	return until && time_before(jiffies, until);
}

struct pg_node *pg_store_find(struct pg_tallies *tallies, struct pg_node *parent, const char *name,
			      size_t length);
bool pg_store_lock(struct pg_tallies *tallies);
void pg_store_unlock(struct pg_tallies *tallies, bool succeeded);
bool pg_store_provide(struct pg_tallies *tallies, const struct pg_lack *lack);
struct pg_ledger *pg_store_take_ledger(struct pg_tallies *tallies);
void pg_store_give_back(struct pg_ledger *ledger);
int pg_store_create(struct pg_session *session, u32 flags, unsigned int counters);
void pg_store_empty(struct pg_tallies *tallies);
int pg_store_init(void);
void pg_store_exit(void);

#endif

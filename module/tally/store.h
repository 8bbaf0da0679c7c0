/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_STORE_H
#define PG_TALLY_STORE_H

#include <linux/hashtable.h>
#include <linux/llist.h>

#include "core/watch.h"
#include "tally/waker_chain.h"

#define PG_NODE_HASH_BITS 10
#define PG_BUCKET_BITS 5
#define PG_KNOWN_SPANS 32
#define PG_WITHHELD (2 * PERFGATE_WORST_CALLS)
#define PG_HIT_SPANS 4096

/* A path begins anew in each span, so a thread can be in more levels than a path has. */
#define PG_MAX_DEPTH (PERFGATE_MAX_LEVELS + PERFGATE_MARKER_SLOTS)

/* The program must not be killed to make room for its own tallies. */
#define PG_STORE_GFP (GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN)

/* Sums for one path. Those of a ledger are under its lock. */
struct pg_row {
	struct pg_node *node;
	struct pg_row *successor; /* the one that its thread entered next, last time: a guess */
	u32 *histogram; /* NULL until its thread begins a call */
	bool shared;
	raw_spinlock_t lock; /* if it is shared */
	struct perfgate_sums sums;
	struct perfgate_span_sums spans;
	struct perfgate_reading counters[];
};

struct pg_ration {
	u32 second, used;
};

/* A path, in its session's tree. Once it can be found, only the fields after @length change. */
struct pg_node {
	struct hlist_node in_table;
	struct pg_node *parent; /* NULL for the empty path */
	struct pg_row *shared; /* for followers that have no row of their own */
	u32 id;
	bool selected; /* it has a selected name */
	bool is_other;
	u8 levels;
	u8 length;
	struct pg_node *other; /* stands for the paths right under it that found no room */
	struct hlist_head unended; /* by tally/unended.c */
	struct pg_ration worst_calls, long_calls; /* by tally/notable.c */
	char name[] __aligned(sizeof(u64)); /* padded to whole words */
};

enum pg_level_kind {
	PG_LEVEL_INHERITED, /* another thread began it, so it is no call */
	PG_LEVEL_VISIT, /* to an open span: it has time, and is no call */
	PG_LEVEL_PARTIAL, /* it began before the session, or before its events were enabled */
	PG_LEVEL_CALL,
};

struct pg_ledger_level {
	struct pg_row *row;
	u64 start_ns;
	u64 inner_ns; /* of the calls inside that have ended */
	u8 kind;
	bool measured; /* the gate has been open in it */
	bool is_visit; /* to a span or a job, so its path does not go on from the level beneath */
};

/* By tally/visits.c. */
struct pg_visits {
	struct pg_visit {
		u64 slot; /* with its lowest bit set */
		struct perfgate_span_call call;
	} stack[PERFGATE_MARKER_SLOTS];
	struct pg_known_span {
		u64 key;
		struct pg_row *row;
	} known[PG_KNOWN_SPANS];
};

struct pg_span_hit {
	u64 id; /* of a span that has been hit and has not ended, or 0 */
	u64 lost_ns; /* when another last took the place of such a one */
};

/* What the record of a span's end says. */
struct pg_span_end {
	struct pg_row *row;
	u64 start_ns, length;
	struct perfgate_span_call call;
	struct perfgate_note note;
};

/* By tally/withheld.c. */
struct pg_withheld {
	u32 second; /* in which they ended; 0 if there are none */
	struct pg_span_end ends[PG_WITHHELD]; /* a free one has no row */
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
	struct pg_visits *visits; /* NULL until a thread enters a span */
	struct pg_withheld *withheld; /* with records, once a thread ends one */

	/* By tally/enrol.c. This and all below is cleared for each thread. */
	struct pg_watch *watch; /* NULL once its task has been freed */
	u32 tid;
	u32 pid; /* as its process knows it */
	char comm[TASK_COMM_LEN];
	bool exited;
	bool had_last_reading;

	/* By tally/ledger.c. Followers read the first two without the lock. */
	struct pg_node *node; /* its path */
	bool leads; /* that is its own, and the levels hold it */
	u8 depth;
	u8 nr_visits; /* among the levels */
	u8 fresh; /* the first level that began at its latest boundary */
	struct pg_row *row; /* where its counters' gains go */
	u64 since_ns; /* its latest boundary */

	/* By tally/levels.c, and for a single push or pop by tally/update.c. */
	bool placed; /* it has found its path once, or has given up */
	bool starting; /* its fresh levels will start again, at the end of the task's work */
	bool cut_short; /* the levels that are ending now are unfinished */
	bool stale; /* the levels do not hold the whole path */
	bool in_step; /* they are those of the block at that state, with no function between */
	u8 newcomers; /* the kind of a level that appears */
	u8 borrowed; /* the levels of a followed marker, around its own functions */
	u32 state;
	u64 fingerprint; /* by tally/rebase.c */
	const struct pg_marker *marker; /* its own; only compared */
	struct pg_row *entered; /* at its latest push */
	u8 levels_before[PERFGATE_MARKER_SLOTS];
	struct pg_node
		*lasting; /* the span that it was in at its exec, until that is a level again */
	bool brackets; /* as its watch last said */
	u64 closed_ns; /* when the thread last closed a gate that it had opened */

	/* By tally/records.c, in NMI too: since_ns at the latest sample on its path. */
	u64 sampled_ns;

	/* By tally/scheduler.c. */
	struct pg_row *waiting; /* while it is on no CPU, in a call of its own */
	struct pg_node *waited_in;
	bool blocked;
	bool left_unseen; /* it left its CPU with its events disabled */
	u64 left_ns, woken_ns;
	u64 unseen_until_ns; /* the end of a wait that began before it was measured */
	u64 waited_ns[PERFGATE_NR_WAITS]; /* its latest wait; records.c clears what it writes */

	/* By tally/ledger.c, and last since it is large. The first is for the empty path. */
	struct pg_ledger_level levels[PG_MAX_DEPTH + 1];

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

	/* By tally/enrol.c: when its first task was enrolled. */
	u64 began_ns;

	/* By tally/unended.c, under the mutex. */
	struct xarray unended; /* by process and node */

	/* By tally/records.c, in NMI too. */
	struct pg_span_hit *hits; /* for each residue of an id; NULL without records */

	/* By tally/readings.c, under session->mutex. */
	struct perfgate_counter counters[PERFGATE_MAX_COUNTERS];
	unsigned int nr_counters;

	/* By tally/followers.c: the CPUs that are running a thread which has no marker of its own. */
	struct cpumask followers ____cacheline_aligned;
};

/* What a boundary found missing. Probes cannot allocate, so the task's work provides it. */
struct pg_lack {
	enum pg_lacking {
		PG_LACKS_NOTHING,
		PG_LACKS_LEDGER,
		PG_LACKS_NODE, /* under the node, with the name */
		PG_LACKS_ROW, /* for the node */
		PG_LACKS_HISTOGRAM, /* in that row */
		PG_LACKS_TIME, /* in a probe, which must be short */
		PG_LACKS_VISITS,
		PG_LACKS_WITHHELD,
		PG_LACKS_UNENDED, /* for the node, in the current process */
	} what;
	struct pg_ledger *ledger;
	struct pg_node *node;
	char name[PERFGATE_MAX_NAME + 1];
};

static inline void pg_lack(struct pg_lack *lack, enum pg_lacking what, struct pg_ledger *ledger,
			   struct pg_node *node)
{
	lack->what = what;
	lack->ledger = ledger;
	lack->node = node;
}

static inline unsigned int pg_bucket_of(u64 length)
{
	unsigned int shift = fls64(length >> (PG_BUCKET_BITS + 1));

	return min_t(u64, (shift << PG_BUCKET_BITS) + (length >> shift), PERFGATE_BUCKETS - 1);
}

/* What has not ended counts up to now, or up to the profiler's end. */
static inline u64 pg_store_last_moment(struct pg_tallies *tallies)
{
	return READ_ONCE(tallies->session->disabled_ns) ?: ktime_get_mono_fast_ns();
}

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
struct pg_row *pg_store_find_row(struct pg_ledger *ledger, const char *names, size_t size,
				 struct pg_lack *lack);
void *pg_store_allocate(struct pg_tallies *tallies, size_t size);
void pg_store_discard(struct pg_tallies *tallies, void *memory, size_t size);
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

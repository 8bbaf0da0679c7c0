/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_MARKER_H
#define PG_CORE_MARKER_H

#include <linux/cred.h>
#include <linux/hrtimer.h>
#include <linux/refcount.h>

#include "uapi/perfgate.h"

#define PG_PATH_SIZE (PERFGATE_MAX_LEVELS * (PERFGATE_MAX_NAME + 1))

/* Beside PERFGATE_LABEL_*. */
#define PG_BASE_PRIVATE BIT(6) /* from a process that its own user could not profile */
#define PG_BASE_STRAY_POP BIT(7)

#define PG_ALL_LEVELS U8_MAX

#define PG_SECOND_LOOKS 11

/* Which parts of a marker make up its path. One word, so that a sample never sees half a change. */
union pg_extent {
	struct {
		u16 start, size; /* of the base */
		u8 levels;
		u8 borrowed; /* the first levels, which came from a thread that was only followed */
		u8 flags;
		bool live; /* the block's names come after the base */
	};
	u64 word;
};

struct pg_task;

/*
 * A thread's path: the base, which is the names that it was inside before an exec, and then those in
 * its block. The block is the program's memory, so nothing in it is trusted.
 */
struct pg_marker {
	/* By core/marker.c. */
	struct perfgate_marker *block; /* in a pinned page; NULL if it never had one */
	struct page *page;
	unsigned long bystanders; /* how many other pages that pin keeps */
	unsigned long address;
	u64 exec_id; /* of the program in which that address means something */
	u64 inherited[PERFGATE_MARKER_SLOTS]; /* the block's names at a fork */
	const struct cred *cred;
	refcount_t refs; /* changed under pg_tasks_lock */
	/* Under pg_tasks_lock. The block has what comes of these two, where the program can change it. */
	u32 notify; /* the slots that gates must hear of */
	bool tallied; /* tallies must hear of all */
	bool hears_spans;
	u32 told; /* the block's notify, as the module last wrote it */
	struct rcu_head rcu;

	/* By gate/second_look.c, under pg_tasks_lock. A rise of told starts the count again. */
	u8 looks_left;
	bool has_timer;
	struct hrtimer timer;

	/* By core/task.c, under pg_tasks_lock. */
	struct hlist_head awake;

	/* By gate/ties.c, under pg_tasks_lock. */
	u8 guarded; /* it notifies of at least so many slots */
	u8 inherited_slots;

	/* By gate/names.c, under pg_tasks_lock. */
	bool inside; /* it counts in its process's */

	/* By region/span_ends.c, in the owner: the slot whose span is below, since it may be freed. */
	u64 ended_slot;
	struct perfgate_span_data ended;

	/* By region/registry.c, under pg_tasks_lock. */
	union pg_extent extent;
	struct pg_task *owner; /* NULL once that has exited; following it needs RCU or the lock */
	struct hlist_node in_process;
	struct hlist_node in_spares;

	/* By region/registry.c, in a thread that is in exec, of which a process has one at a time. */
	union pg_extent after_exec;
	struct pg_task *in_exec;
	/* As in struct pg_ties: of the first slot, of all once they are in the base, and of each level there. */
	u8 first_rank, frozen_ranks, base_ranks[PERFGATE_MAX_LEVELS];
	u8 next_ranks[PERFGATE_MAX_LEVELS]; /* for the last, once an exec has not failed */
	char base[PG_PATH_SIZE]; /* it only grows */
};

static inline union pg_extent pg_marker_extent(const struct pg_marker *marker)
{
	/* Pairs with set_extent() in registry.c: the base's text is there before its size. */
	return (union pg_extent){ .word = smp_load_acquire(&marker->extent.word) };
}

static inline unsigned int pg_slots_in_use(u32 state)
{
	return min_t(u32, state & PERFGATE_MARKER_DEPTH, PERFGATE_MARKER_SLOTS);
}

/* For a live one. By this the program keeps the time for which threads are in a span. */
static inline void pg_marker_set_time(struct pg_marker *marker, u64 now)
{
	WRITE_ONCE(marker->block->time_ns, now);
}

static inline struct pg_marker *pg_marker_get(struct pg_marker *marker)
{
	refcount_inc(&marker->refs);
	return marker;
}

struct pg_marker *pg_marker_create(unsigned long address);
void pg_marker_discard(struct pg_marker *marker);
void pg_marker_put(struct pg_marker *marker);
void pg_marker_clear_block(struct pg_marker *marker);
bool pg_marker_is_intact(const struct pg_marker *marker);
void pg_marker_set_notify(struct pg_marker *marker, u32 slots);
void pg_marker_set_tallied(struct pg_marker *marker, bool tallied);
void pg_marker_set_hears_spans(struct pg_marker *marker, bool hears);
void pg_marker_raise_notify(struct pg_marker *marker, u32 slots);
bool pg_marker_has_path(const struct pg_marker *marker, bool borrowed_too);
bool pg_marker_has_stray_pop(const struct pg_marker *marker);
int pg_markers_init(void);
void pg_markers_exit(void);

#endif

/* SPDX-License-Identifier: MIT */
/*
 * What a push and a pop do to a thread's part of the arena. The thread does them itself, or perfgate
 * does while it waits. The usual steps are here, to be inlined; the rare ones are in boundary.c.
 */
#ifndef USERLIB_RECORDER_BOUNDARY_H
#define USERLIB_RECORDER_BOUNDARY_H

#include "arena.h"

#define UNREADABLE_NAME "(unreadable)"
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* The place after a push, which has the same node for recursion and past the last level. */
uint32_t boundary_find(struct arena *arena, struct thread *thread, const char *name);
uint32_t boundary_find_in(struct arena *arena, struct thread *thread, uint32_t place,
			  const char *name);

/* A node that no push will find. Returns 0 if there is no room. */
arena_ref boundary_add_node(struct arena *arena, struct thread *thread, arena_ref outer,
			    const char *name);

/* These take any time, and find the memory that they need. */
void boundary_push(struct arena *arena, struct thread *thread, uint32_t place, uint64_t now_ns);
void boundary_pop(struct arena *arena, struct thread *thread, uint64_t now_ns);

/* Parts of those, for spans. The first returns the time to go on with, and the second false for no memory. */
uint64_t boundary_end_stretch(struct arena *arena, struct thread *thread, uint64_t now_ns);
bool boundary_add_call(struct arena *arena, struct thread *thread, const struct level *level,
		       uint64_t length_ns);

/* Logs the end of the top level, for perfgate to tell when the tasks that were started in it leave it. */
void boundary_log_level(struct arena *arena, struct thread *thread, const struct level *level,
			enum log_kind kind, uint64_t now_ns);

/* Adds an empty page to a log of either kind. Returns NULL if the arena is too full. */
void *boundary_add_page(struct arena *arena, struct thread *thread, arena_ref *last,
			arena_ref *first);

/* Adds a level that is no call of this thread. */
void boundary_inherit(struct arena *arena, struct thread *thread, const char *name);

/* The inverse of PERFGATE_BUCKET_START_NS. */
ALWAYS_INLINE size_t bucket_of(uint64_t length_ns)
{
	size_t shift = 58 - __builtin_clzll(length_ns | DOUBLING_BUCKETS);
	size_t bucket = DOUBLING_BUCKETS * shift + (length_ns >> shift);

	return bucket < PERFGATE_BUCKETS ? bucket : PERFGATE_BUCKETS - 1;
}

ALWAYS_INLINE bool node_is_named(const struct node *node, const char *name)
{
	for (size_t i = 0; i < PERFGATE_MAX_NAME; i++) {
		if (node->name[i] != name[i])
			return false;
		if (!name[i])
			break;
	}
	return true;
}

ALWAYS_INLINE bool boundary_adds_level(const struct arena *arena, uint32_t outer, uint32_t place)
{
	return ((const struct node *)arena_at(arena, place))->levels >
	       ((const struct node *)arena_at(arena, outer))->levels;
}

/* A call counts if the gate was open at some time in it. */
ALWAYS_INLINE bool boundary_counts(const struct thread *thread, const struct level *level)
{
	return thread->measured_until_ns > level->start_ns ||
	       thread->closed_at_ns > level->start_ns;
}

/* The steps below check nothing. The time is not before the latest boundary, and a log has room. */
ALWAYS_INLINE void step_log(struct log_page *page, uint64_t start_ns, uint64_t end_ns,
			    uint32_t place, enum log_kind kind)
{
	uint8_t count = page->count;

	page->entries[count] = (struct log_entry){ start_ns, end_ns, place, kind };
	SHARED_STORE(page->count, count + 1);
}

ALWAYS_INLINE void step_begin(struct thread *thread, uint64_t now_ns)
{
	SHARED_STORE(thread->changes, 1);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	thread->since_ns = now_ns;
}

ALWAYS_INLINE void step_end(struct thread *thread, uint32_t depth, uint32_t place, uint64_t now_ns)
{
	thread->depth = depth;
	thread->place = place;
	SHARED_STORE(thread->changes, (uint32_t)now_ns * 2);
}

ALWAYS_INLINE void step_push(struct thread *thread, size_t depth, uint32_t place, bool is_call,
			     uint64_t now_ns)
{
	step_begin(thread, now_ns);
	thread->levels[depth] = (struct level){ now_ns, 0, place, is_call, false };
	step_end(thread, depth, place, now_ns);
}

ALWAYS_INLINE void step_count(struct node *node, uint64_t *bucket, const struct level *level,
			      uint64_t length_ns)
{
	if (RARELY(length_ns < node->sums.min_ns))
		node->sums.min_ns = length_ns;
	++*bucket;
	node->sums.calls++;
	node->sums.total_ns += length_ns;
	node->sums.self_ns += length_ns - level->inner_ns;
}

#endif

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

/* Returns the new last page of the log, or NULL. */
struct log_page *boundary_extend_log(struct arena *arena, struct thread *thread);

void boundary_add_worst(struct node *node, struct worst_call call);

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

ALWAYS_INLINE void boundary_log(struct arena *arena, struct thread *thread, struct log_entry entry)
{
	struct log_page *page = arena_at(arena, thread->log);
	uint32_t count = thread->log ? page->count : LOG_ENTRIES;

	if (RARELY(count >= LOG_ENTRIES)) {
		page = boundary_extend_log(arena, thread);
		if (!page)
			return;
		count = 0;
	}
	page->entries[count] = entry;
	SHARED_STORE(page->count, count + 1);
}

/* Clocks of two CPUs may differ by a little, and a signal handler's boundaries come late. */
ALWAYS_INLINE uint64_t boundary_begin(struct arena *arena, struct thread *thread, uint64_t now_ns)
{
	uint64_t since_ns = thread->since_ns;

	now_ns = RARELY(now_ns < since_ns) ? since_ns : now_ns;
	if (now_ns - since_ns >= thread->least_stretch_ns)
		boundary_log(arena, thread,
			     (struct log_entry){ since_ns, now_ns, thread->place, false });
	SHARED_STORE(thread->changes, thread->changes + 1);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	thread->since_ns = now_ns;
	return now_ns;
}

ALWAYS_INLINE void boundary_end(struct thread *thread, uint32_t depth, uint32_t place)
{
	thread->depth = depth;
	thread->place = place;
	SHARED_STORE(thread->changes, thread->changes + 1);
}

ALWAYS_INLINE void boundary_push(struct arena *arena, struct thread *thread, uint32_t place,
				 uint64_t now_ns)
{
	uint32_t depth = thread->depth + 1;

	if (RARELY(depth - 1 >= MOST_LEVELS)) {
		thread->overflow++;
		return;
	}
	now_ns = boundary_begin(arena, thread, now_ns);
	thread->levels[depth] =
		(struct level){ now_ns, 0, place, (place ^ thread->place) > PLACE_FLAGS };
	boundary_end(thread, depth, place);
}

/* A call counts if the gate was open at some time in it. */
ALWAYS_INLINE bool boundary_counts(const struct thread *thread, const struct level *level)
{
	return thread->measured_until_ns > level->start_ns ||
	       thread->closed_at_ns > level->start_ns;
}

ALWAYS_INLINE bool boundary_add_call(struct arena *arena, struct thread *thread, struct node *node,
				     const struct level *level, uint64_t length_ns)
{
	size_t bucket = bucket_of(length_ns);
	arena_ref *doubling = &node->doublings[bucket / DOUBLING_BUCKETS];

	if (RARELY(!*doubling)) {
		*doubling = arena_allocate(arena, thread, DOUBLING_BUCKETS * sizeof(uint64_t));
		if (!*doubling)
			return false;
	}
	((uint64_t *)arena_at(arena, *doubling))[bucket % DOUBLING_BUCKETS]++;
	if (RARELY(length_ns < node->sums.min_ns || !node->sums.calls))
		node->sums.min_ns = length_ns;
	node->sums.calls++;
	node->sums.total_ns += length_ns;
	node->sums.self_ns += length_ns - level->inner_ns;
	if (RARELY(length_ns > node->worst[PERFGATE_WORST_CALLS - 1].duration_ns))
		boundary_add_worst(node, (struct worst_call){ level->start_ns, length_ns });
	return true;
}

ALWAYS_INLINE void boundary_pop(struct arena *arena, struct thread *thread, uint64_t now_ns)
{
	uint32_t depth = thread->depth;
	struct level *level;
	struct node *node;
	uint64_t length_ns;

	if (RARELY(thread->overflow || depth <= thread->sealed || depth > MOST_LEVELS)) {
		arena->has_stray_pop |= !thread->overflow;
		thread->overflow -= !!thread->overflow;
		return;
	}
	level = &thread->levels[depth];
	node = arena_at(arena, level->place);
	now_ns = boundary_begin(arena, thread, now_ns);
	length_ns = now_ns - level->start_ns;
	if (thread->names_measure && node->is_selected)
		thread->measured_until_ns = now_ns + 1;
	if (RARELY(!level->is_call || !boundary_counts(thread, level))) {
		length_ns = level->inner_ns;
	} else if (RARELY(!boundary_add_call(arena, thread, node, level, length_ns))) {
		__atomic_add_fetch(&arena->unrecorded_calls, 1, __ATOMIC_RELAXED);
	} else if (length_ns >= thread->least_stretch_ns && arena->logs_calls) {
		boundary_log(arena, thread,
			     (struct log_entry){ level->start_ns, now_ns, level->place, true });
	}
	level[-1].inner_ns += length_ns;
	boundary_end(thread, depth - 1, level[-1].place);
}

#endif

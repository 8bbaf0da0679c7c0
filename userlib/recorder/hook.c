// SPDX-License-Identifier: MIT
/* What a marker calls. It makes no system call and waits for nobody, unless it has counters to read. */
#include "boundary.h"
#include "local.h"

#define FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* A buffer can hold another name each time, so the address only says where to look first. */
ALWAYS_INLINE uint32_t find(struct local *local, struct thread *thread, const char *name)
{
	arena_ref *cached = &local->cache[((uintptr_t)name ^ thread->place >> 3) % CACHED_NODES];
	const struct node *node = arena_at(local->arena, *cached);
	uint32_t place = *cached;

	if (RARELY(!place || (node->outer ^ thread->place) > PLACE_FLAGS ||
		   !node_is_named(node, name))) {
		place = boundary_find(local->arena, thread, name);
		*cached = place & ~PLACE_FLAGS;
	}
	return place;
}

ALWAYS_INLINE void remember(struct local *local, const char *name)
{
	if (!name)
		local->nr_names -= !!local->nr_names;
	else if (local->nr_names < PERFGATE_MARKER_SLOTS)
		local->names[local->nr_names++] = name;
}

ALWAYS_INLINE bool is_plain(const struct local *local)
{
	return !local->has_counters && !local->thread->asks_always;
}

static void pass(struct local *local, const char *name, uint64_t time_ns)
{
	struct thread *thread = local->thread;

	if (!thread)
		return;
	if (!is_plain(local))
		counters_boundary(local, name, time_ns);
	else if (name)
		boundary_push(local->arena, thread, boundary_find(local->arena, thread, name),
			      time_ns ?: local_now(local));
	else
		boundary_pop(local->arena, thread, time_ns ?: local_now(local));
}

static __attribute__((noinline)) void pass_deferred(struct local *local)
{
	uint32_t done = 0, count;

	do {
		for (; done < SHARED_LOAD(local->nr_deferred); done++) {
			const struct deferred *next = &local->deferred[done];

			pass(local, next->address ? next->name : NULL, next->time_ns);
			remember(local, next->address);
		}
		count = done;
	} while (!__atomic_compare_exchange_n(&local->nr_deferred, &count, 0, false,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

/* A push needs room for the pops of all that may be open. */
static void defer(struct local *local, const char *name)
{
	struct deferred *entry;

	if (local->nr_dropped ||
	    local->nr_deferred >= MOST_DEFERRED - (name ? 2 * PERFGATE_MARKER_SLOTS : 1)) {
		local->nr_dropped += name ? 1 : -!!local->nr_dropped;
		__atomic_add_fetch(&local->arena->unrecorded_calls, !!name, __ATOMIC_RELAXED);
		return;
	}
	entry = &local->deferred[__atomic_fetch_add(&local->nr_deferred, 1, __ATOMIC_RELAXED)];
	entry->time_ns = local_now(local);
	entry->address = name;
	for (size_t i = 0; name && i < NAME_BYTES && (!i || name[i - 1]); i++)
		entry->name[i] = name[i];
}

/* A handler runs deeper in the stack. Boundaries that pile up elsewhere follow one that has jumped out. */
static bool was_abandoned(const struct local *local, uintptr_t frame)
{
	return frame >= local->busy && !local->nr_dropped &&
	       local->nr_deferred >= MOST_DEFERRED - 2 * PERFGATE_MARKER_SLOTS - 1;
}

static __attribute__((noinline)) void leave_slowly(struct local *local, uintptr_t frame)
{
	while (local->nr_deferred) {
		local->busy = frame;
		FENCE();
		pass_deferred(local);
		FENCE();
		local->busy = 0;
		FENCE();
	}
}

static __attribute__((noinline)) void pass_slowly(struct local *local, const char *name)
{
	if (local->number != local->incarnation->number || !local->thread)
		join_thread(local);
	if (local->nr_deferred)
		pass_deferred(local);
	pass(local, name, 0);
}

static __attribute__((noinline)) bool interrupts(struct local *local, const char *name,
						 uintptr_t frame)
{
	if (!was_abandoned(local, frame)) {
		defer(local, name);
		return true;
	}
	if (local->thread)
		local->thread->changes += local->thread->changes % 2;
	return false;
}

ALWAYS_INLINE void boundary(struct local *local, const char *name, bool pushes)
{
	uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
	struct thread *thread;
	uint64_t now_ns = 0;
	uint32_t place = 0;

	if (RARELY(local->busy) && interrupts(local, name, frame))
		return;
	local->busy = frame;
	FENCE();
	thread = local->thread;
	if (!RARELY(local->number != local->incarnation->number || !thread || !is_plain(local))) {
		place = pushes ? find(local, thread, name) : 0;
		now_ns = local_now(local);
	}
	FENCE();
	if (RARELY(!now_ns || local->nr_deferred))
		pass_slowly(local, name);
	else if (pushes)
		boundary_push(local->arena, thread, place, now_ns);
	else
		boundary_pop(local->arena, thread, now_ns);
	remember(local, name);
	FENCE();
	local->busy = 0;
	FENCE();
	if (RARELY(local->nr_deferred))
		leave_slowly(local, frame);
}

void hook_boundary(struct perfgate_marker *block, unsigned long operation)
{
	struct local *local = (struct local *)block;

	if (operation == PERFGATE_MARKER_PUSHED) {
		uint64_t name = block->name[(block->state & PERFGATE_MARKER_DEPTH) - 1];

		boundary(local, RARELY(name <= 1) ? UNREADABLE_NAME : (const char *)name, true);
	} else {
		boundary(local, NULL, false);
	}
}

// SPDX-License-Identifier: MIT
/* What a marker calls. It makes no system call and waits for nobody, unless it has counters to read. */
#include <linux/errno.h>

#include "boundary.h"
#include "inherit.h"
#include "local.h"
#include "signals.h"

#define FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* Less than the kernel puts on the stack for a handler. */
#define LEAST_SIGNAL_FRAME 1024
#define NEAR_FRAME 8192

#define OUT_OF_LINE static __attribute__((noinline))

/* A buffer can hold another name each time, so the address only says where to look first. */
ALWAYS_INLINE arena_ref *cached(struct local *local, uint32_t outer, const char *name)
{
	return &local->cache[((uintptr_t)name ^ outer >> 3) % CACHED_NODES];
}

ALWAYS_INLINE bool is_named(const struct node *node, const char *name)
{
#ifdef __SSE2__
	typedef char __attribute__((vector_size(HEAD_BYTES), may_alias, aligned(1))) head;

	if (!RARELY(!node->head_mask || (uintptr_t)name % ARENA_PAGE > ARENA_PAGE - HEAD_BYTES))
		return !(~__builtin_ia32_pmovmskb128(*(head *)name == *(head *)node->name) &
			 node->head_mask);
#endif
	return node_is_named(node, name);
}

/* The compiler's own would cost a frame. */
ALWAYS_INLINE uintptr_t stack_pointer(void)
{
	uintptr_t pointer;

#ifdef __x86_64__
	__asm__("mov %%rsp, %0" : "=r"(pointer));
#else
	__asm__("mov %0, sp" : "=r"(pointer));
#endif
	return pointer;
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

/* The name is what a slot has, which may be a span; or NULL for a pop. */
static struct mark mark_of(const struct local *local, const char *name)
{
	struct perfgate_span_data *span = span_in_slot((uintptr_t)name);

	if (span)
		return (struct mark){ REQUEST_ENTER, NULL, span, local->incarnation->pid };
	return (struct mark){ name ? REQUEST_PUSH : REQUEST_POP, name, NULL, 0 };
}

static void pass_mark(struct local *local, const struct mark *mark, uint64_t time_ns)
{
	uint32_t outer, place;

	if (!local->thread)
		return;
	if (!is_plain(local)) {
		counters_boundary(local, mark, time_ns);
		return;
	}
	if (local->thread->is_tied) {
		inherit_refresh(local->arena, local->thread, time_ns ?: local_now(local));
		local_choose_pace(local);
	}
	outer = local->thread->place;
	place = local_pass(local, mark, time_ns);
	if (mark->kind == REQUEST_PUSH && !time_ns)
		*cached(local, outer, mark->name) = place & ~PLACE_FLAGS;
}

static void pass(struct local *local, const char *name, uint64_t time_ns)
{
	struct mark mark = mark_of(local, name);

	pass_mark(local, &mark, time_ns);
	if (local->thread)
		local->block.time_ns = local->thread->since_ns;
}

OUT_OF_LINE void pass_deferred(struct local *local)
{
	uint32_t count;

	do {
		while (local->nr_passed < (count = SHARED_LOAD(local->nr_deferred))) {
			const struct deferred *next = &local->deferred[local->nr_passed++];

			if (next->address && (!next->number || next->number == local->number))
				__atomic_sub_fetch(&local->arena->unrecorded_calls, 1,
						   __ATOMIC_RELAXED);
			pass(local, next->address ? next->name : NULL, next->time_ns);
			remember(local, next->address);
		}
	} while (!__atomic_compare_exchange_n(&local->nr_deferred, &count, 0, false,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	local->nr_passed = 0;
}

/* A push needs room for the pops of all that may be open. It is unrecorded until it is passed. */
static void defer(struct local *local, const char *name)
{
	struct deferred *entry;

	__atomic_add_fetch(&local->arena->unrecorded_calls, !!name, __ATOMIC_RELAXED);
	if (local->nr_dropped ||
	    local->nr_deferred >= MOST_DEFERRED - (name ? 2 * PERFGATE_MARKER_SLOTS : 1)) {
		local->nr_dropped += name ? 1 : -!!local->nr_dropped;
		return;
	}
	entry = &local->deferred[__atomic_fetch_add(&local->nr_deferred, 1, __ATOMIC_RELAXED)];
	entry->time_ns = local_now(local);
	entry->address = name;
	entry->number = local->incarnation->number;
	for (size_t i = 0; name && i < NAME_BYTES && (!i || name[i - 1]); i++)
		entry->name[i] = name[i];
}

/* A handler runs deeper in the stack, or on another. Any other boundary follows one that jumped out. */
static bool was_abandoned(const struct local *local, uintptr_t frame)
{
	stack_t stack = { .ss_flags = SS_ONSTACK };

	if (frame + LEAST_SIGNAL_FRAME < local->busy)
		return false;
	/* The kernel does not know of a fiber's stack, nor of one with SS_AUTODISARM. */
	if (frame > local->busy + NEAR_FRAME && local->nr_deferred < MOST_DEFERRED / 2)
		return false;
	while (short_syscall(__NR_sigaltstack, 0, (long)&stack, 0, 0) == -EINTR)
		;
	return !(stack.ss_flags & SS_ONSTACK);
}

OUT_OF_LINE void leave_slowly(struct local *local, uintptr_t frame)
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

ALWAYS_INLINE void release(struct local *local, uintptr_t frame)
{
	FENCE();
	local->busy = 0;
	FENCE();
	if (RARELY(local->nr_deferred))
		leave_slowly(local, frame);
}

ALWAYS_INLINE void leave(struct local *local, const char *name, uintptr_t frame)
{
	remember(local, name);
	release(local, frame);
}

static void catch_up(struct local *local)
{
	if (local->number != local->incarnation->number || !local->thread)
		join_thread(local);
	if (local->thread && !local->thread->marked_ns)
		SHARED_STORE(local->thread->marked_ns, local_now(local));
	if (local->nr_deferred)
		pass_deferred(local);
}

/* For a thread that is already marked as busy. A time of 0 is now. */
OUT_OF_LINE void pass_slowly(struct local *local, const char *name, uint64_t time_ns)
{
	uintptr_t frame = local->busy;

	catch_up(local);
	pass(local, name, time_ns);
	leave(local, name, frame);
}

/* For a marker that finds its thread busy. Returns false if it is a signal handler's, and has to wait. */
static bool take_over(struct local *local, uintptr_t frame)
{
	local->has_handlers = true;
	if (local->arena->nr_counters)
		local->block.hook = (uintptr_t)hook_without_signals;
	if (!was_abandoned(local, frame))
		return false;
	if (local->thread && local->number == local->incarnation->number)
		local->thread->changes = local->thread->is_reading = 0;
	local->nr_dropped = 0;
	local->busy = frame;
	return true;
}

/* A handler's span may be gone by the time that its boundary is passed. */
OUT_OF_LINE void interrupt(struct local *local, const char *name, uintptr_t frame)
{
	if (take_over(local, frame))
		pass_slowly(local, name, 0);
	else
		defer(local, span_in_slot((uintptr_t)name) ? UNREADABLE_NAME : name);
}

/* Whether the stretch that ends can be dropped or logged, with room left for a call. It then is. */
ALWAYS_INLINE bool ends_quickly(struct local *local, struct thread *thread, uint64_t now_ns,
				bool needs_room, enum log_kind kind)
{
	bool is_long = now_ns - thread->since_ns >= thread->least_stretch_ns;
	struct log_page *page;

	FENCE();
	if (RARELY(local->nr_deferred))
		return false;
	if (!is_long && !needs_room)
		return true;
	page = arena_at(local->arena, thread->log);
	if (RARELY(now_ns < thread->since_ns || !thread->log || page->count >= LOG_ENTRIES - 1))
		return false;
	if (is_long)
		step_log(page, thread->since_ns, now_ns, thread->place, kind);
	return true;
}

/* The two below do what boundary.c would, for a path that the thread has had, and a call like its others. */
ALWAYS_INLINE bool push_quickly(struct local *local, struct thread *thread, const char *name)
{
	uint32_t place = *cached(local, thread->place, name);
	size_t depth = thread->depth;
	const struct node *node = (struct node *)((char *)local->arena + place);
	uint64_t now_ns;

	if (RARELY(!place || (node->outer ^ thread->place) > PLACE_FLAGS || depth >= MOST_LEVELS ||
		   !is_named(node, name)))
		return false;
	now_ns = arena_ticks_ns(&local->clock);
	if (!ends_quickly(local, thread, now_ns, false, LOG_STRETCH))
		return false;
	step_push(thread, depth + 1, place, true, now_ns);
	return true;
}

ALWAYS_INLINE bool pop_quickly(struct local *local, struct thread *thread, uint64_t now_ns)
{
	uint64_t length_ns;
	size_t depth = thread->depth;
	struct level *level = &thread->levels[depth];
	struct node *node = arena_at(local->arena, thread->place);
	arena_ref doubling;
	size_t bucket;
	bool is_leaf, is_logged;

	if (RARELY(depth >= MOST_LEVELS || depth <= thread->sealed || !level->is_call ||
		   !thread->names_measure || !node->is_selected))
		return false;
	length_ns = now_ns - level->start_ns;
	if (RARELY(length_ns > node->worst[PERFGATE_WORST_CALLS - 1].duration_ns))
		return false;
	bucket = bucket_of(length_ns);
	doubling = node->doublings[bucket / DOUBLING_BUCKETS];
	is_leaf = level->start_ns == thread->since_ns;
	is_logged = !is_leaf && length_ns >= thread->least_stretch_ns;
	if (RARELY(!doubling) ||
	    !ends_quickly(local, thread, now_ns, is_logged, is_leaf ? LOG_LEAF : LOG_STRETCH))
		return false;
	if (is_logged)
		step_log(arena_at(local->arena, thread->log), level->start_ns, now_ns, level->place,
			 LOG_CALL);
	step_begin(thread, now_ns);
	thread->measured_until_ns = now_ns + 1;
	step_count(node, (uint64_t *)arena_at(local->arena, doubling) + bucket % DOUBLING_BUCKETS,
		   level, length_ns);
	level[-1].inner_ns += length_ns;
	step_end(thread, depth - 1, level[-1].place, now_ns);
	return true;
}

/* The same for a span whose path the thread has had, and for leaving it. */
ALWAYS_INLINE bool switches_quickly(struct local *local, struct thread *thread,
				    struct thread_spans *spans, uint64_t now_ns, bool needs_room)
{
	struct span_page *page = arena_at(local->arena, spans->log);
	bool is_logged = step_needs_span_log(local->arena, thread, spans, now_ns);

	if (RARELY(is_logged &&
		   (!spans->log || page->used > sizeof(page->bytes) - sizeof(struct span_entry))) ||
	    !ends_quickly(local, thread, now_ns, needs_room, LOG_STRETCH))
		return false;
	if (is_logged) {
		*(struct span_entry *)(page->bytes + page->used) =
			(struct span_entry){ spans->since_ns, now_ns,
					     spans->entered[spans->depth - 1], 0, 0 };
		SHARED_STORE(page->used, page->used + sizeof(struct span_entry));
	}
	local->block.time_ns = now_ns;
	return true;
}

ALWAYS_INLINE bool enter_quickly(struct local *local, struct thread *thread, const char *name)
{
	const struct perfgate_span_data *span = span_in_slot((uintptr_t)name);
	struct thread_spans *spans = arena_at(local->arena, thread->spans);
	const struct known_span *known = span_known(spans, span->key);
	uint64_t now_ns;

	if (RARELY(!thread->spans || known->key != span->key || spans->depth >= MOST_ENTERED ||
		   thread->depth >= MOST_LEVELS || !span_is_timed(span, local->incarnation->pid)))
		return false;
	now_ns = arena_ticks_ns(&local->clock);
	if (!switches_quickly(local, thread, spans, now_ns, false))
		return false;
	step_enter(thread, spans, &span->call, known->place, now_ns);
	return true;
}

ALWAYS_INLINE bool leave_quickly(struct local *local, struct thread *thread)
{
	struct thread_spans *spans = arena_at(local->arena, thread->spans);
	const struct level *level = &thread->levels[thread->depth];
	uint64_t now_ns = arena_ticks_ns(&local->clock);
	bool is_logged;

	if (RARELY(thread->depth >= MOST_LEVELS || thread->depth <= thread->sealed ||
		   !level->is_entry || spans->depth > MOST_ENTERED))
		return false;
	is_logged = now_ns - level->start_ns >= thread->least_stretch_ns;
	if (!switches_quickly(local, thread, spans, now_ns, is_logged))
		return false;
	if (is_logged)
		step_log(arena_at(local->arena, thread->log), level->start_ns, now_ns, level->place,
			 LOG_STAY);
	step_leave(local->arena, thread, spans, now_ns);
	return true;
}

/*
 * A pop that goes on slowly must keep its time. With a later one its call would get another bucket, and
 * the bucket that the quick way lacks would never be made.
 */
ALWAYS_INLINE bool passes_quickly(struct local *local, const char *name, bool pushes, bool is_span,
				  uint64_t *end_ns)
{
	struct thread *thread = local->thread;

	if (is_span)
		return pushes ? enter_quickly(local, thread, name) : leave_quickly(local, thread);
	if (pushes)
		return push_quickly(local, thread, name);
	*end_ns = arena_ticks_ns(&local->clock);
	return pop_quickly(local, thread, *end_ns);
}

ALWAYS_INLINE void boundary(struct local *local, const char *name, bool pushes, bool is_span)
{
	uintptr_t frame = stack_pointer();
	uint64_t end_ns = 0;

	if (RARELY(local->busy)) {
		interrupt(local, name, frame);
		return;
	}
	local->busy = frame;
	FENCE();
	if (RARELY(local->quick_number != local->incarnation->number ||
		   local->thread->asks_always) ||
	    !passes_quickly(local, name, pushes, is_span, &end_ns))
		pass_slowly(local, name, local->nr_deferred ? 0 : end_ns);
	else
		leave(local, name, frame);
}

OUT_OF_LINE void enter_span(struct local *local, uint64_t slot)
{
	boundary(local, (const char *)slot, true, true);
}

OUT_OF_LINE void push(struct local *local)
{
	uint64_t name = local->block.name[(uint8_t)local->block.state - 1];

	if (RARELY((int64_t)name <= 1) && span_in_slot(name))
		enter_span(local, name);
	else
		boundary(local, RARELY(name <= 1) ? UNREADABLE_NAME : (const char *)name, true,
			 false);
}

OUT_OF_LINE void leave_span(struct local *local)
{
	boundary(local, NULL, false, true);
}

OUT_OF_LINE void pop(struct local *local)
{
	boundary(local, NULL, false, false);
}

/* A span that has ended may be freed before the thread leaves it. There is room for a copy of the latest. */
static void keep_for_child(struct local *local, const struct perfgate_span_data *span)
{
	bool is_inside = false;

	for (size_t i = 0; i < local->nr_names; i++)
		is_inside |= span_in_slot((uintptr_t)local->names[i]) == span;
	for (size_t i = 0; is_inside && i < local->nr_names; i++) {
		const struct perfgate_span_data *each = span_in_slot((uintptr_t)local->names[i]);

		if (each == &local->ended)
			local->names[i] = UNREADABLE_NAME;
		else if (each == span)
			local->names[i] =
				(char *)((uintptr_t)&local->ended | PERFGATE_MARKER_IN_SPAN);
	}
	if (is_inside)
		local->ended = *span;
}

OUT_OF_LINE void begin_or_end(struct local *local, struct perfgate_span_data *span, bool begins)
{
	const char *name = span->name == 1 ? UNREADABLE_NAME : (const char *)span->name;
	struct mark mark = { begins ? REQUEST_BEGIN : REQUEST_END, begins ? name : NULL, span, 0 };
	uintptr_t frame = stack_pointer();

	if (local->busy && !take_over(local, frame)) {
		__atomic_add_fetch(&local->arena->unrecorded_calls, !begins, __ATOMIC_RELAXED);
		return;
	}
	local->busy = frame;
	FENCE();
	catch_up(local);
	mark.pid = local->incarnation->pid;
	pass_mark(local, &mark, 0);
	if (!begins)
		keep_for_child(local, span);
	release(local, frame);
}

OUT_OF_LINE void note_mistake(struct arena *arena, const char *name)
{
	if (!name) {
		__atomic_add_fetch(&arena->misused_spans, 1, __ATOMIC_RELAXED);
	} else if (!__atomic_fetch_add(&arena->overtaken_regions, 1, __ATOMIC_RELAXED)) {
		for (size_t i = 0; i < PERFGATE_MAX_NAME && name[i]; i++)
			arena->overtaken_name[i] = name[i];
	}
}

void hook_boundary(struct perfgate_marker *block, unsigned long operation, void *argument)
{
	struct local *local = (struct local *)block;

	if (operation == PERFGATE_MARKER_PUSHED)
		push(local);
	else if (operation == PERFGATE_MARKER_POPPED && (uintptr_t)argument != PERFGATE_MARKER_LEFT)
		pop(local);
	else if (operation == PERFGATE_MARKER_POPPED)
		leave_span(local);
	else if (operation == PERFGATE_MARKER_SPAN_BEGUN || operation == PERFGATE_MARKER_SPAN_ENDED)
		begin_or_end(local, argument, operation == PERFGATE_MARKER_SPAN_BEGUN);
	else if (operation == PERFGATE_MARKER_MISUSED || operation == PERFGATE_MARKER_OVERTAKEN)
		note_mistake(local->arena,
			     operation == PERFGATE_MARKER_OVERTAKEN ? argument : NULL);
}

/*
 * A deferred boundary has its time, but no reading of the counters. So signals wait while a marker waits
 * for perfgate, and during any marker of a thread whose handlers are known to have regions.
 */
void hook_without_signals(struct perfgate_marker *block, unsigned long operation, void *argument)
{
	struct local *local = (struct local *)block;
	uint64_t mask = signals_hold();

	hook_boundary(block, operation, argument);
	if (local->thread && !local->has_handlers && !local->thread->asks &&
	    local->loan == local->thread->loan)
		block->hook = (uintptr_t)hook_boundary;
	signals_release(mask);
}

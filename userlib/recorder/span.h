/* SPDX-License-Identifier: MIT */
/* What a span's functions do to a thread's part of the arena, as boundary.h has it for regions. */
#ifndef USERLIB_RECORDER_SPAN_H
#define USERLIB_RECORDER_SPAN_H

#include "boundary.h"

/* What the program has just done. Nothing in its span is trusted. */
struct mark {
	enum request kind;
	const char *name; /* of a push or a begin; NULL for a job's */
	struct perfgate_span_data *span;
	uint32_t pid;
};

/* Finds the memory that a mark needs. Returns the place that it is about. */
uint32_t mark_prepare(struct arena *arena, struct thread *thread, const struct mark *mark);
void mark_pass(struct arena *arena, struct thread *thread, const struct mark *mark, uint32_t place,
	       uint64_t now_ns);

/* Adds a level at which the path begins anew, and that is no call of this thread. */
void span_inherit(struct arena *arena, struct thread *thread, uint32_t place);

/* What begins takes its time after the preparation, and what ends before. */
ALWAYS_INLINE bool mark_begins(const struct mark *mark)
{
	return mark->kind != REQUEST_POP && mark->kind != REQUEST_END;
}

ALWAYS_INLINE struct perfgate_span_data *span_in_slot(uint64_t slot)
{
	return (slot & PERFGATE_MARKER_IN_SPAN) == PERFGATE_MARKER_IN_SPAN ?
		       (struct perfgate_span_data *)(slot & ~(PERFGATE_MARKER_IN_SPAN | 1)) :
		       NULL;
}

/* Whether the time that a thread spends in it is its own. Otherwise that is as in a job. */
ALWAYS_INLINE bool span_is_timed(const struct perfgate_span_data *span, uint32_t pid)
{
	return span->check == PERFGATE_SPAN_OPEN && span->key &&
	       (span->flags & PERFGATE_SPAN_IS_CALL) && span->pid == pid;
}

ALWAYS_INLINE struct known_span *span_known(struct thread_spans *spans, uint64_t key)
{
	return &spans->known[key % KNOWN_SPANS];
}

/* A depth can change after it was checked, if the program scribbles on it. */
ALWAYS_INLINE struct perfgate_span_call *span_innermost(struct thread_spans *spans)
{
	return &spans->entered[(spans->depth - 1) % MOST_ENTERED];
}

/* The steps below check nothing, as those of boundary.h. */
ALWAYS_INLINE bool step_needs_span_log(const struct arena *arena, const struct thread *thread,
				       const struct thread_spans *spans, uint64_t now_ns)
{
	return spans->depth && arena->logs_calls &&
	       now_ns - spans->since_ns >= thread->least_stretch_ns;
}

ALWAYS_INLINE void step_enter(struct thread *thread, struct thread_spans *spans,
			      const struct perfgate_span_call *call, uint32_t place,
			      uint64_t now_ns)
{
	size_t depth = thread->depth % MOST_LEVELS + 1;

	step_begin(thread, now_ns);
	spans->depth++;
	*span_innermost(spans) = *call;
	spans->since_ns = now_ns;
	thread->levels[depth] = (struct level){ now_ns, 0, place, false, true };
	step_end(thread, depth, place, now_ns);
}

/* Returns the time that the level takes from the one around it. */
ALWAYS_INLINE uint64_t step_count_stay(struct arena *arena, struct thread *thread,
				       const struct level *level, uint64_t now_ns)
{
	struct node *node = arena_at(arena, level->place);
	uint64_t length_ns = now_ns - level->start_ns;

	if (thread->names_measure && node->is_selected)
		thread->measured_until_ns = now_ns + 1;
	if (!boundary_counts(thread, level))
		length_ns = level->inner_ns;
	else if (!(level->place & PLACE_INHERITED))
		node->sums.self_ns += length_ns - level->inner_ns;
	return length_ns;
}

ALWAYS_INLINE void step_leave(struct arena *arena, struct thread *thread,
			      struct thread_spans *spans, uint64_t now_ns)
{
	size_t depth = (thread->depth - 1) % MOST_LEVELS + 1;
	struct level *level = &thread->levels[depth];

	step_begin(thread, now_ns);
	level[-1].inner_ns += step_count_stay(arena, thread, level, now_ns);
	spans->depth -= !!spans->depth;
	spans->since_ns = now_ns;
	step_end(thread, depth - 1, level[-1].place, now_ns);
}

#endif

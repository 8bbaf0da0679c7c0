/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_PIECES_H
#define TOOLS_REPORT_PIECES_H

#include "report/samples.h"

/* There is one for each path. The empty one is that of (unnamed). */
struct piece_path {
	const struct piece_path *outer; /* NULL for an outermost region */
	size_t levels;
	const char *names[];
};

/* A sample, a wait or the record of a call. What it points to lasts until pieces_free(). */
struct piece {
	struct perfgate_call call;
	struct perfgate_span_call span;
	unsigned int flags; /* PERFGATE_LABEL_* */
	int pid, tid;
	uint64_t time_ns, period;
	const struct piece_path *path;
	const char *comm, *event;
	const struct frame *function; /* of a sample; otherwise NULL */
	const char *stack; /* of a block, from wait_stack(); otherwise NULL */
	uint64_t note_number, wakers_number; /* from 1, or 0 */
	const struct wakers *wakers; /* of a wait, from wakers_kept() */
};

/* The record of a call, while a walk is within that call. */
struct recorded_call {
	struct piece record;
	bool is_marked; /* false until a visitor sets it */

	/* The part of a span's suspended time for which the span around it, awaiter_id, waited too. */
	uint64_t awaiter_id;
	double awaited_ns;

	/* What the spans inside have yet to account for. */
	uint64_t open_until_ns;
	double unclaimed_ns;
};

static inline bool piece_is_call(const struct piece *piece)
{
	return piece->call.kind == PERFGATE_CALL_END;
}

static inline bool piece_is_wait(const struct piece *piece)
{
	return piece->call.kind - PERFGATE_CALL_WAIT < PERFGATE_NR_WAITS;
}

static inline uint64_t piece_end_ns(const struct piece *record)
{
	return record->call.start_ns + record->call.duration_ns;
}

/* Keeps a sample, if it is timed. */
void pieces_take(const struct sample *sample);

/* That of the first sample that was kept, or NULL. */
const char *pieces_first_event(void);

/* NULL if there are too many. */
const struct piece_path *pieces_path(const char *const *names, size_t count);

/* For pieces_walk(): all in the file's order, from its end; and what is known of the span around a span. */
void pieces_read_backwards(void (*take)(const struct piece *piece, void *context), void *context);
struct perfgate_span_call pieces_span_around(const struct perfgate_span_call *span);

/* Visits all that has been kept, the latest first: so a call comes before what lay in it. It can be repeated. */
void pieces_walk(void (*visit)(const struct piece *piece, void *context), void *context);

/*
 * For a visitor: the call that the piece lay in at a level of its path, from 0. A call's record lies in that
 * call itself. NULL if the call has no record, or had ended by then. It lasts until the visitor returns.
 */
struct recorded_call *piece_call_at(const struct piece *piece, size_t level);

/*
 * For a visitor: how much of a span's suspended time it spent waiting for a span somewhere inside it.
 * Of spans that run side by side, the one that ends last counts. That includes the spans inside that one.
 */
double call_awaited_ns(const struct recorded_call *outer, const struct recorded_call *inner);

/* For a visitor: the nearest span around a span that was still open at its end, or NULL. */
const struct recorded_call *call_awaiter(const struct recorded_call *inner);

/* Its text is empty if it has none. */
struct perfgate_note piece_note(const struct piece *piece);

/* Its count is 0 if none is known. */
struct wakers piece_wakers(const struct piece *piece);

void pieces_free(void);

#endif

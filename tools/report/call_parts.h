/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_CALL_PARTS_H
#define TOOLS_REPORT_CALL_PARTS_H

#include "report/pieces.h"
#include "report/study.h"

/* What a part of the time that nothing saw can have been. */
#define MAY_BE_WAIT(kind) (1U << (kind))
#define MAY_BE_RUNNING (1U << PERFGATE_NR_WAITS)
#define MAY_BE_ELSEWHERE (2U << PERFGATE_NR_WAITS)

/* Something that a call spent time in. */
struct call_part {
	enum part_kind kind;
	const struct frame *function;
	const char *stack; /* of a block; NULL if no wait was recorded */
	const struct piece_path
		*path; /* the innermost that has all of it, or for the unseen most */
	double ns, typical_ns;
	double own_ns; /* without the threads that only worked for the call */
	double queued_ns; /* of a block: the part that may have come after its wakeup */
	uint64_t count; /* of its samples or waits */
	unsigned int may_be;
	struct hindrance hindrance; /* of a suspension */
	struct wakers wakers; /* if one waker ended most of it */
	const struct frame
		*meanwhile; /* what other threads mostly ran, if they ran for most of it */
};

/* How the time of one call divides, or that of many together. One that is all zeros is empty. */
struct call_parts {
	struct call_part *parts; /* an array; in the end, the largest difference first */
	double recorded_ns; /* the durations of the calls that have a record */
	double seen_ns; /* by the samples and waits of the calls' own threads */
	uint64_t samples;
	struct known_part *index;
	struct inner_time *inner;
};

/* Whether the piece is of the call's own thread, or of one that had entered the span. */
bool piece_is_own(const struct piece *piece, const struct piece *record);

/* For a visitor: adds a piece of that call. Inner regions are of use only for a single call. */
void call_parts_add(struct call_parts *sums, const struct study *study, const struct piece *piece,
		    const struct recorded_call *call);
void call_parts_add_inner(struct call_parts *sums, const struct study *study,
			  const struct piece *piece, const struct recorded_call *call);

/* For a span that has not ended, in place of its record. */
void call_parts_add_open(struct call_parts *sums, const struct piece *record,
			 const struct piece_path *suspended_in);

/* After the last piece: fits the samples into the time that the calls took, and names the rest. */
void call_parts_settle(struct call_parts *sums, const struct study *study, const struct rows *rows,
		       double total_ns, const struct piece_path *path);

/* Sets them beside the settled parts of so many typical calls, and sorts them. */
void call_parts_compare(struct call_parts *sums, const struct call_parts *typical, uint64_t calls);

/* Whether it is among the so many that took longest. */
bool call_part_is_among(const struct call_parts *sums, const struct call_part *part, size_t top);

/* The innermost region that took at least so much longer than it usually does. Returns false if none. */
bool call_parts_find_region(const struct call_parts *sums, const struct rows *rows,
			    const struct piece_path *path, double least_ns,
			    struct call_part *found);

/* The time that a sample stands for, on average. */
double study_sample_ns(const struct study *study);

void call_parts_free(struct call_parts *sums);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_TIMELINE_H
#define TOOLS_REPORT_TIMELINE_H

#include "report/stacks.h"

struct call_details {
	bool is_span;
	uint64_t suspended_ns;
	char note[];
};

/* A sample; or a wait or a call, which ends at its time. */
struct moment {
	uint64_t time_ns;
	uint64_t amount; /* a period or a length */
	const struct stack *stack; /* NULL for a call */
	const struct frame *region; /* of a call */
	uint64_t end_ns; /* of a call, on CLOCK_MONOTONIC */
	struct call_details *details; /* of a span, or of a call with a note; otherwise NULL */
};

struct thread {
	int pid, tid;
	char *comm; /* its latest */
	struct moment
		*moments; /* in the order of their times, but for short calls inside a rare one */
	size_t count;
};

/* All that happened, by thread. One that is all zeros is empty. */
struct timeline {
	struct thread **threads;
	size_t count;
	uint64_t first_ns;
	bool is_monotonic;
	struct timeline_entry *index;
};

void timeline_add(struct timeline *timeline, const struct sample *sample,
		  const struct stack *stack);
void timeline_free(struct timeline *timeline);

#endif

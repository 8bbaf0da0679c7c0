/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_TIMELINE_H
#define TOOLS_REPORT_TIMELINE_H

#include "report/stacks.h"

/* A sample; or a wait or a call, which ends at its time. */
struct moment {
	uint64_t time_ns;
	uint64_t amount; /* a period or a length */
	const struct stack *stack; /* NULL for a call */
	const struct frame *region; /* of a call */
};

struct thread {
	int pid, tid;
	char *comm; /* its latest */
	struct moment *moments; /* in the order of their times */
	size_t count;
};

/* All that happened, by thread. One that is all zeros is empty. */
struct timeline {
	struct thread **threads;
	size_t count;
	uint64_t first_ns;
	struct timeline_entry *index;
};

void timeline_add(struct timeline *timeline, const struct sample *sample,
		  const struct stack *stack);
void timeline_free(struct timeline *timeline);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_CALL_STEPS_H
#define TOOLS_REPORT_CALL_STEPS_H

#include "report/call_parts.h"

/* Past so many threads, those that did least have no steps. Wakers come on top, and as many again. */
#define MOST_CALL_THREADS 16

enum step_kind {
	STEP_REGION,
	STEP_FUNCTION, /* samples in a row, most of which were in it */
	STEP_BLOCKED,
	STEP_PREEMPTED,
	STEP_SUSPENDED,
	STEP_WAKEUP,
	STEP_INSTEAD, /* the thread ran while another waited for the CPU */
};

/* Something that happened during a call. */
struct call_step {
	enum step_kind kind;
	uint32_t tid; /* 0 for a span, and for suspension */
	double at_ns, ns; /* from the call's start; a waker's can reach beyond the call */
	uint64_t samples;
	bool is_outside; /* it is a waker's, and no part of the call */
	struct piece piece; /* has at least a path, unless the step is outside */
	size_t link; /* if it is outside, and made from the piece's wakers: which of them, from 1 */
};

enum thread_role {
	ROLE_OWN,
	ROLE_HELPER,
	ROLE_WAKER,
};

struct call_thread {
	uint32_t tid;
	const char *comm;
	enum thread_role role;
	double weight_ns;
	struct sample_slot *slots;
};

/* The timeline of one call, in bounded memory. */
struct call_steps {
	struct piece record;
	size_t most; /* regions and waits, of which the longest are kept */
	double sample_ns; /* 0 if samples do not measure time */
	struct call_step *steps; /* an array; in the end, in the order of their starts */
	struct call_thread *threads; /* an array */
	size_t first_of_wakers; /* of the steps, until the end */
	uint64_t left_out;
};

const char *step_kind_name(enum step_kind kind);

/* Takes a piece that lay in the call, but for its own record. */
void call_steps_add(struct call_steps *timeline, const struct piece *piece);

/* After the last of those. seen_ns is the time for which its own threads were seen to run or wait. */
void call_steps_add_causes(struct call_steps *timeline, double seen_ns);

/* Then takes any piece of a thread that has ROLE_WAKER. */
void call_steps_add_wakers(struct call_steps *timeline, const struct piece *piece);

void call_steps_finish(struct call_steps *timeline);
void call_steps_free(struct call_steps *timeline);

#endif

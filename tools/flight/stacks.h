/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_FLIGHT_STACKS_H
#define TOOLS_FLIGHT_STACKS_H

#include "flight/call.h"
#include "sift/layout.h"

/* Where a blocked thread stood in the program. */
struct stack_copy {
	uint32_t tid;
	uint64_t before_ns, after_ns; /* it was taken between these */
	uint64_t pc, sp;
	struct bytes memory; /* from sp up; empty if that could not be read */
};

/* Copies the stack of a call's thread, if that is blocked and this wait has none yet. False if it did nothing. */
bool stacks_take(const struct call *call);

/* One that was taken between those times, or NULL. It lasts until the next of the other calls. */
const struct stack_copy *stacks_find(uint32_t tid, uint64_t from_ns, uint64_t to_ns);

bool stacks_are_kept(void);
void stacks_forget(uint64_t time_ns);

/* Makes an event's samples take such a copy, which perf unwinds as it does those of --call-graph=dwarf. */
void stacks_describe(struct perf_event_attr *attr);

/* Adds such a sample's fields from its call chain on. It keeps the other's raw data and kernel frames. */
void stacks_put(struct bytes *out, const struct parsed_sample *sample,
		const struct stack_copy *copy);

#endif

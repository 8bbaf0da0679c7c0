/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_CALLS_H
#define TOOLS_RECORDING_CALLS_H

#include "recording/tasks.h"

/* A call that has ended, for its record. Its times are the recorder's. */
struct ended_call {
	uint32_t pid, tid;
	uint64_t start_ns, end_ns;
	struct path *path;
	struct perfgate_span_call span; /* its own, the one that it was in, or zeros */
};

/* The note may be NULL. The record's time is later than the call's end if it is written for an outer one. */
typedef void call_writer(const struct ended_call *call, const char *note, uint64_t time_ns);

/* A sample or a wait has hit the calls that the thread was in. Returns its span then, or zeros. */
struct perfgate_span_call calls_note_hit(struct task *task, struct spot spot, uint64_t time_ns);

/* Writes those that need a record, of the calls that had ended by the time. Frees the threads' logs. */
void calls_pass(uint64_t time_ns, call_writer *write);

#endif

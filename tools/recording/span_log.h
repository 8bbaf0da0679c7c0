/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_SPAN_LOG_H
#define TOOLS_RECORDING_SPAN_LOG_H

#include "recorder/arena.h"

struct ended_span {
	struct span_entry entry;
	char *note; /* or NULL */
};

/* What has been read of one thread's log of spans. Both arrays are in the order of their ends. */
struct span_log {
	arena_ref page;
	uint32_t read;
	struct span_entry *stays;
	struct ended_span *ends; /* their taker frees the notes */
};

/* Reads what is new, and frees the pages that are done with. */
void span_log_read(struct span_log *log, const struct thread *thread);

/* The innermost span or job that the thread was in, or zeros. */
struct perfgate_span_call span_log_look_up(struct span_log *log, const struct thread *thread,
					   uint64_t time_ns);

/* Nothing up to this time will be looked up again. */
void span_log_pass(struct span_log *log, uint64_t time_ns);

/* The last page is used again only if the thread can no longer write to it. */
void span_log_free(struct span_log *log, const struct thread *thread, bool is_dead);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_ROWS_OPEN_CALL_H
#define TOOLS_ROWS_OPEN_CALL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <perfgate.h>

/* A call that a thread is in. Times are those of CLOCK_MONOTONIC. */
struct open_call {
	uint32_t pid, tid;
	uint64_t start_ns;
	size_t levels;
	const char *names[PERFGATE_MAX_LEVELS];
	uint64_t wait_ns; /* since when the thread has waited right in it, or 0 */
	uint32_t wait_kind;
	struct perfgate_span_call span; /* the one that it is in, or zeros */
	bool is_span; /* it is the thread's visit to that one, so the span may have begun sooner */
};

/* Is given each thread's calls together, the outermost first. */
typedef void (*open_call_visitor)(const struct open_call *call);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_FLIGHT_CALL_H
#define TOOLS_FLIGHT_CALL_H

#include "rows/rows.h"
#include "util/clock.h"

#define MILLISECOND 1000000ULL
#define SECOND (1000 * MILLISECOND)

/* A call, whether it has ended or not. Times in this folder are those of CLOCK_MONOTONIC. */
struct call {
	const struct row *path; /* from call_path(); only its names mean anything */
	uint32_t pid, tid; /* 0 for open spans that are known only from their row */
	uint64_t start_ns, end_ns; /* an open one ends when it was seen */
	bool is_open;
	uint64_t missed_ns; /* when an open one was found gone, or 0 */
	uint64_t wait_ns; /* these are as in struct open_call */
	uint32_t wait_kind;
	struct perfgate_span_call span;
	bool is_span;
};

/* The same names give the same path. */
const struct row *call_path(const char *const *names, size_t count);

/* The path's row among those, or NULL. */
struct row *call_row(const struct rows *rows, const struct row *path);

static inline uint64_t call_length(const struct call *call)
{
	return call->end_ns - call->start_ns;
}

/* It stops at 0. */
static inline uint64_t minus(uint64_t from, uint64_t amount)
{
	return from > amount ? from - amount : 0;
}

#endif

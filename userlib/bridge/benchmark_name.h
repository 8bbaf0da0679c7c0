/* SPDX-License-Identifier: MIT */
#ifndef BRIDGE_BENCHMARK_NAME_H
#define BRIDGE_BENCHMARK_NAME_H

#include <stddef.h>
#include <stdint.h>

struct vector {
	const char *begin, *end, *limit;
};

/* The start of a benchmark::State, which is the same from 1.5 on. */
struct state {
	int64_t iterations_left;
	int64_t batch_leftover;
	int64_t max_iterations;
	uint64_t flags;
	struct vector arguments;
};

/* Writes a name such as BM_copy/64/threads:2. */
void benchmark_name(char *text, size_t size, const struct state *state);

#endif

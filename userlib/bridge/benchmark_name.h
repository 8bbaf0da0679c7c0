/* SPDX-License-Identifier: MIT */
#ifndef BRIDGE_BENCHMARK_NAME_H
#define BRIDGE_BENCHMARK_NAME_H

#include "benchmark_registry.h"

/* The start of a benchmark::State, which is the same from 1.5 on. */
struct state {
	int64_t iterations_left;
	int64_t batch_leftover;
	int64_t max_iterations;
	uint64_t flags;
	struct vector arguments;
};

/* A name such as BM_copy/size:64/real_time/threads:2, for the life of the process. */
const char *benchmark_name(const struct state *state);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef BRIDGE_BENCHMARK_REGISTRY_H
#define BRIDGE_BENCHMARK_REGISTRY_H

#include <stddef.h>
#include <stdint.h>

#define MANGLED_STRING "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"

struct vector {
	const char *begin, *end, *limit;
};

struct string {
	const char *text;
	size_t length;
	char room[16];
};

/* The start of the library's class Benchmark. */
struct benchmark {
	void *methods;
	struct string name;
	int aggregation;
	struct vector argument_names, argument_lists;
	int time_unit;
	char uses_default_time_unit;
	int range_multiplier;
	double min_time, min_warmup_time;
	int64_t iterations;
	int repetitions;
	char uses_process_time, uses_real_time, uses_manual_time;
	int complexity;
	void *complexity_function;
	struct vector statistics, thread_counts;
};

struct instance {
	const struct benchmark *benchmark;
	int threads;
};

/* NULL past the last. */
const struct benchmark *benchmark_registered(size_t index);

/* What this thread's latest State was made for. It has no benchmark if that was not seen. */
struct instance benchmark_latest_instance(void);

#endif

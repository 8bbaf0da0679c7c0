/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_PERF_TARGET_H
#define TOOLS_PERF_TARGET_H

#include <sys/types.h>

enum target_kind {
	TARGET_LAUNCHED, /* whatever the profiler starts */
	TARGET_PROCESSES,
	TARGET_THREADS,
	TARGET_USER,
	TARGET_MACHINE,
};

/* What the profiler is to watch, as far as its arguments tell. */
struct target {
	enum target_kind kind;
	const char *ids; /* of the processes or threads, with commas between them */
	const char *workload; /* the program that it starts; NULL if none is known */
};

/* Takes the next id off a list like target->ids. Returns 0 at its end. */
pid_t target_next_id(const char **ids);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_PERF_ARGS_H
#define TOOLS_PERF_ARGS_H

#include <stdbool.h>
#include <stddef.h>

#include "target.h"

enum perf_tool {
	PERF_RECORD = 1 << 0,
	PERF_STAT = 1 << 1,
};

/* What perf's options and event names ask for, as far as it matters to the gate. */
enum perf_trait {
	TRAIT_CPUS = 1 << 0, /* -a, -C, -G */
	TRAIT_TASKS = 1 << 1, /* -p, -t, -u, which override those */
	TRAIT_PER_THREAD = 1 << 2,
	TRAIT_WORKLOAD = 1 << 3,
	TRAIT_EVENTS = 1 << 4, /* the user named events, so perf adds no default */
	TRAIT_FIXED_PERIOD = 1 << 5,
	TRAIT_PRECISE = 1 << 6,
	TRAIT_SWITCHED = 1 << 7, /* an event that dropping samples cannot gate */
	TRAIT_DUMMY_FIRST = 1 << 8,
	TRAIT_BPF_COUNTERS = 1 << 9,
	TRAIT_OFF_CPU = 1 << 10,
	TRAIT_NO_RUN = 1 << 11, /* help, a dry run, `stat report` */
	TRAIT_NO_INHERIT = 1 << 12,
	TRAIT_GROUP = 1 << 13,
	TRAIT_WILDCARD = 1 << 14,
	TRAIT_CGROUP = 1 << 15,
	TRAIT_CGROUP_LIST = 1 << 16, /* more than one */
};

#define MAX_EVENT_OPTIONS 1024

/* Where an -e option is among the arguments. */
struct event_option {
	char **word;
	const char *value;
	size_t flags; /* how many other letters come before the e in its word */
};

struct perf_args {
	unsigned int traits;
	/* Gate options among perf's own, as pointers into the arguments; NULL if there is none. */
	char **self_profiling;
	char **gate_option;
	const char *pids, *tids, *workload; /* NULL if not given */
	size_t nr_events;
	struct event_option events[MAX_EVENT_OPTIONS];
};

/* Reads the words after `perf record` or `perf stat`, up to the workload. */
struct perf_args perf_args_scan(enum perf_tool tool, char **args);

/* Skips the options that perf takes before its subcommand. */
char **perf_args_find_subcommand(char **args);

bool perf_args_cpu_wide(const struct perf_args *scan);
struct target perf_args_target(const struct perf_args *scan);

/* The traits of the value of one -e option. */
unsigned int perf_events_scan(const char *list);

#endif

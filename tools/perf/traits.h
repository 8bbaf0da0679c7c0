/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_PERF_TRAITS_H
#define TOOLS_PERF_TRAITS_H

/* What perf's options and event names ask for, as far as it matters to the gate. */
enum perf_trait {
	TRAIT_CPUS = 1 << 0, /* -a, -C, -G */
	TRAIT_TASKS = 1 << 1, /* -p, -t, -u, which override those */
	TRAIT_USER = 1 << 2, /* -u */
	TRAIT_PER_THREAD = 1 << 3,
	TRAIT_WORKLOAD = 1 << 4,
	TRAIT_CGROUP = 1 << 5,
	TRAIT_CGROUP_LIST = 1 << 6, /* more than one */
	TRAIT_NO_INHERIT = 1 << 7,
	TRAIT_NO_RUN = 1 << 8, /* help, a dry run, `stat report` */
	TRAIT_NO_DEFAULT = 1 << 9, /* stat -n */
	TRAIT_EVENTS = 1 << 10, /* the user named events, so perf adds no default */
	TRAIT_METRICS = 1 << 11,
	TRAIT_COUNT = 1 << 12, /* -c. Without it, a named event may still have a fixed period. */
	TRAIT_PERIOD_ONE = 1 << 13,
	TRAIT_PRECISE = 1 << 14,
	TRAIT_MAY_BATCH = 1 << 15, /* a precise event may be switched whatever its clock */
	TRAIT_SWITCHED = 1 << 16, /* an event that dropping samples cannot gate */
	TRAIT_TRACE = 1 << 17, /* hardware tracing */
	TRAIT_FILTER = 1 << 18,
	TRAIT_BPF_COUNTERS = 1 << 19,
	TRAIT_OFF_CPU = 1 << 20,
	TRAIT_DUMMY_FIRST = 1 << 21,
	TRAIT_GROUP = 1 << 22,
	TRAIT_WILDCARD = 1 << 23,
	TRAIT_RUN_TIME = 1 << 24, /* a time that perf measures by itself */
	TRAIT_OPENED = 1 << 25, /* an event that perf asks the kernel for */
	TRAIT_NOT_TRACEPOINT = 1 << 26, /* such an event that is no tracepoint */
	TRAIT_PER_TASK = 1 << 27, /* an event that can follow a task on any machine */
	TRAIT_STAT_RECORD = 1 << 28,
};

/* The traits of the value of one -e option. */
unsigned int traits_of_events(const char *list);

#endif

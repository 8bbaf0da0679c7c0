/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_SUPERVISOR_H
#define TOOLS_RECORDING_SUPERVISOR_H

#include "recording/census.h"
#include "recording/sums.h"
#include "rows/open_call.h"
#include "sift/sift.h"

struct supervision {
	struct rules rules;
	const char *launcher; /* its path */
	const char *program;
	bool has_openmp; /* its threads wait as they start, so that none can end unidentified */
	bool has_counters; /* perf stat is to open some */
	bool numbers_counters; /* it is told their numbers, as with PERFGATE_TALLIES_NUMBERED */
	struct sift_options profile; /* for perf record */
};

/* These run in this order, and exit on failure. control gets the descriptors for perf record's --control. */
void supervisor_open(const struct supervision *supervision, int control[2]);
void supervisor_enter(void); /* in the profiler's process */
void supervisor_start(pid_t profiler);

/* perf has stopped measuring, though the program runs on. */
void supervisor_end_rows(void);

/* For perf record's --switch-output. */
void supervisor_switch_file(void);

/* Has perf record write what it has, and ends it in a way that spares the program. */
void supervisor_abandon(void);

/* These are for any thread, and also after the stop. The first describes perf stat's events. */
size_t supervisor_counters(struct perfgate_counter counters[PERFGATE_MAX_COUNTERS]);

/* Returns false if the counts are not right. */
bool supervisor_read_rows(struct rows *rows, readings_merger *merge);

/* The calls that are at least so old. The function runs under the lock. */
void supervisor_visit_open_calls(uint64_t age_ns, open_call_visitor visit);

/* Completes the census. Returns false if the profile lacks something. */
bool supervisor_stop(void);

#endif

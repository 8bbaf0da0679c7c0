/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_PROFILE_H
#define TOOLS_PROFILE_H

#include <perfgate.h>

#include "options.h"
#include "target.h"
#include "words.h"

struct warning;

/* One run of a profiler under the gate. */
struct profile {
	struct gate_options options;
	char **argv;
	struct target target;
	bool is_perf; /* and not a profiler that `run` was given */
	bool cpu_wide;
	bool in_cgroups;
	bool off_cpu;
	bool mixes_threads; /* this perf misreads inherited events that have --timings */
	bool prints_elapsed_time;
	bool counts_run_time; /* duration_time or its kin, which perf measures by itself */
	bool opens_no_events; /* perf was asked only for help or the like */
	bool needs_no_events; /* perf stat was asked only for times */
	struct words selection; /* the options with which perf stat was told its events */
	const char *notice; /* a choice that was made for the user */
	const char *hazard; /* how --function could kill the target */
	const char *late_trigger; /* one that fires before the task is about to leave the kernel */
	struct warning *foreseen; /* by warn_later() */

	/* The outcome. */
	int wait_status;
	struct perfgate_stats stats;
	struct perfgate_openers openers;
};

/* Frees the options. Returns the exit status, or dies of the signal that killed the profiler. */
int profile_run(struct profile *profile);

#endif

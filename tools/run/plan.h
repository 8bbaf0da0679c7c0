/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_PLAN_H
#define TOOLS_RUN_PLAN_H

#include "perf/args.h"
#include "run/options.h"

/* What is to become of the rows of stat --by-region or record --durations. */
struct row_plan {
	bool wanted;
	bool per_thread;
	bool unscaled;
	bool by_core; /* each kind of core has its own counters */
	bool json;
	bool append;
	bool intervals;
	bool summary; /* of the whole run, after the intervals */
	bool repeats;
	const char *separator; /* NULL without -x */
	const char *path; /* of perf's output; NULL for a descriptor */
	int fd;
	const char *post; /* the user's own command for the end of each run */
	size_t end_of_options; /* in the profiler's command */
};

/* A language's runtime that has been asked for a perf map. */
struct runtime_plan {
	const char *name; /* NULL if there is none */
	const char *needs; /* to write one */
	bool appends; /* to a map that an earlier process with its PID has left */
	bool whole_run; /* the gate starts open, since the program seems to have no regions */
	char *notice; /* what was turned on, or why nothing was; may be NULL */
};

/* What is to be run, and what its command line says about it. */
struct plan {
	struct gate_options options;
	struct words invocation; /* perfgate's own command line */
	struct words args; /* for record: perf's options, with a runtime's first, and the program */
	struct words command; /* the profiler's */
	size_t first_option; /* where perf's options begin in it */
	size_t workload_words; /* at its end */
	struct target target;
	bool in_userspace; /* and not through the module */
	char *why_no_module; /* NULL unless that decided it */
	bool is_perf; /* and not a profiler that `run` was given */
	bool is_stat;
	bool labels_unasked; /* by_region is on because the program has names */
	bool is_trial; /* on empty regions, before the real run */
	bool has_openmp; /* found only for record */
	bool cpu_wide;
	bool in_cgroups;
	bool off_cpu;
	bool splits_groups; /* sinks are to go inside a group of events */
	bool mixes_threads; /* this perf misreads inherited events that have --timings */
	bool counts_run_time; /* duration_time or its kin, which perf measures by itself */
	bool opens_no_events; /* perf was asked only for help or the like */
	bool may_make_program; /* perf stat has --pre */
	bool needs_no_events; /* perf stat was asked only for times */
	bool counts_only_tracepoints;
	bool prints_for_programs; /* perf stat has -x or -j */
	bool user_waits; /* the stacks of waits cannot have their part in the kernel */
	const char *output; /* the file that the user has perf replace, or NULL */
	const char *profile; /* the one file of record --by-region, or NULL */
	const struct sift_sink *sink; /* takes the place of both with --save-slower-than */
	struct row_plan rows;
	struct runtime_plan runtime;
	struct words selection; /* the options with which perf stat was told its events */
	const char *notice; /* a choice that was made for the user */
};

/*
 * This, plan_record() and plan_stat() complete a plan that has its options and, for perf, its command
 * up to the subcommand. args are the words after the gate options. They exit on what cannot work.
 */
void plan_other_profiler(struct plan *plan, char **args);

/* What perf record and perf stat have in common. */
struct perf_args plan_perf(struct plan *plan, enum perf_tool tool, char **args);

/* What a command line asks for that only the module can do, and what to do without it. */
struct module_need {
	const char *what; /* NULL if there is nothing */
	const char *instead;
};

struct module_need plan_need_of_module(const struct gate_options *options,
				       const struct perf_args *scan);

/* Without the module, exits with the reason why that needs it. */
void plan_require_module(const struct plan *plan, bool needed, const char *what,
			 const char *instead);

/* Call when the events are to be switched, and again if they turn out to be CPU-wide. */
void plan_scope_for_counters(struct plan *plan);

void plan_free(struct plan *plan);

#endif

// SPDX-License-Identifier: MIT
/* Plans a run of perf record. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perf/ask.h"
#include "perf/events.h"
#include "run/build_ids.h"
#include "run/plan_record.h"
#include "run/record_events.h"
#include "run/workload.h"
#include "util/util.h"

#ifdef __x86_64__
#define ON_X86 true
#else
#define ON_X86 false
#endif

#define OUR_CLOCK "--clockid=monotonic"
#define OUR_OUTPUT "--output=perf.data"
#define USE_EXTRAPOLATE "Use --extrapolate instead, or add -a or --no-inherit"

/* Other failures are for perf to report. */
static bool kernel_inherits_reads(void)
{
	return ask_kernel_for_event(
		       (struct perf_event_attr){ .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
						 .inherit = 1,
						 .exclude_kernel = 1 }) != EINVAL;
}

static void prepare_timings(struct plan *plan, struct perf_args *scan)
{
	if (plan->options.sampling || plan->options.contexts)
		die("with --timings, events are disabled outside regions and perfgate does not see their samples, as --context, --split-contexts and --extrapolate must. Use one or the other");
	scan->traits |= TRAIT_SWITCHED;
	if (plan->cpu_wide || (scan->traits & (TRAIT_NO_INHERIT | TRAIT_PER_THREAD)))
		return;
	if (!kernel_inherits_reads())
		die("this kernel cannot record --timings for events that new threads inherit. " USE_EXTRAPOLATE);
	if (scan->traits & TRAIT_GROUP)
		die("perf cannot record --timings for a group that new threads inherit. " USE_EXTRAPOLATE);
	/* An older perf takes the difference between the counts of two threads for a period. */
	plan->mixes_threads = !ask_perf_tells_threads_apart();
}

static void prepare_sampling(struct plan *plan, struct perf_args *scan)
{
	const struct gate_options *options = &plan->options;

	if (options->timings)
		prepare_timings(plan, scan);
	if (options->sampling && (scan->traits & TRAIT_CGROUP_LIST))
		die("perf pairs a list of cgroups with events by position, and perfgate has to add events. Give -G one cgroup, after the events");
	if (!(options->sampling & PERFGATE_SAMPLING_SPLIT))
		return;
	if (scan->traits & TRAIT_WILDCARD)
		die("--split-contexts needs to know each event. Name them without wildcards");
	plan->splits_groups = scan->traits & TRAIT_GROUP;
}

/*
 * Whether Intel's driver might have the processor write samples in batches (large PEBS), which pass
 * the module's filter by. That takes a fixed period, and any name of an event may bring one.
 */
static bool may_use_large_pebs(const struct perf_args *scan)
{
	/* perf's default event is precise. */
	return ON_X86 &&
	       (scan->traits & (scan->traits & TRAIT_EVENTS ? TRAIT_PRECISE : TRAIT_COUNT));
}

/* perf refuses a second clock. Only with --per-thread does it leave the time out. */
static void add_clock(struct words *command, const struct perf_args *scan)
{
	if (!perf_args_find(scan, "clockid") && !words_have(command, OUR_CLOCK))
		words_add(command, OUR_CLOCK);
	if ((scan->traits & TRAIT_PER_THREAD) && !words_have(command, "--timestamp"))
		words_add(command, "--timestamp");
}

/*
 * The driver does not batch samples whose time must come from a clock of the kernel. Unlike another
 * field or --no-buffering, that costs neither space nor wakeups. Hardware traces need the default clock.
 */
static void prevent_large_pebs(struct words *command, const struct perf_args *scan)
{
	if (may_use_large_pebs(scan) && !(scan->traits & TRAIT_TRACE))
		add_clock(command, scan);
}

static bool may_be_switched(const struct perf_args *scan)
{
	if (scan->traits & TRAIT_SWITCHED)
		return true;
	if (may_use_large_pebs(scan) && (scan->traits & TRAIT_MAY_BATCH))
		return true;
	/* Branches with a period of 1 go to Intel's BTS, and perf filters such events with BPF. */
	return (scan->traits & TRAIT_NOT_TRACEPOINT) &&
	       (scan->traits & (TRAIT_PERIOD_ONE | TRAIT_FILTER));
}

static void add_dummy(struct words *command, const struct perf_args *scan, const char *dummy,
		      bool names_default)
{
	words_add(command, "-e");
	words_add(command, dummy);
	if (!(scan->traits & TRAIT_EVENTS) && !names_default) {
		words_add(command, "-e");
		words_add(command, DEFAULT_EVENT);
	}
}

/*
 * perf asks its first event for the mmap and comm records. A switched event gets none while the
 * gate is closed, so a dummy, which is never gated, takes that place. Where it was not needed,
 * it only adds an empty entry to the menu of perf report.
 */
static void keep_sideband(struct words *command, const struct perf_args *scan, bool names_default)
{
	/* For CPU-wide events perf adds a dummy itself, and ours would shift the list of -G. */
	if (perf_args_cpu_wide(scan) || (scan->traits & TRAIT_DUMMY_FIRST) ||
	    !may_be_switched(scan))
		return;
	add_dummy(command, scan, "dummy", names_default);
}

/* A newer perf watches a user's tasks with CPU-wide events and a BPF filter, so they are switched. */
static void prepare_user_filter(struct plan *plan, struct perf_args *scan)
{
	if (!(scan->traits & TRAIT_USER) || plan->opens_no_events || !ask_perf_filters_users())
		return;
	if (options_shape_samples(&plan->options))
		die("this perf picks a user's samples with BPF, which --context, --split-contexts, --extrapolate and --timings cannot work with. Use -p or -a in place of -u");
	scan->traits |= TRAIT_SWITCHED;
	if (scan->pids || scan->tids)
		return;
	scan->traits = (scan->traits & ~TRAIT_TASKS) | TRAIT_CPUS;
	plan->cpu_wide = true;
	plan_scope_for_counters(plan);
}

/* With these, a run is not one whole file of a known name. */
static const char *const scattering[] = { "switch-output", "switch-output-event", "threads",
					  "timestamp-filename" };

static const char *find_scattering(const struct perf_args *scan)
{
	for (size_t i = 0; i < ARRAY_SIZE(scattering); i++) {
		if (perf_args_find(scan, scattering[i]))
			return scattering[i];
	}
	return NULL;
}

static bool can_be_added_to(const char *path)
{
	struct stat status;

	return !equal(path, "-") &&
	       (stat(path, &status) || S_ISREG(status.st_mode) || S_ISCHR(status.st_mode));
}

bool plan_record_module_can_label(const struct perf_args *scan)
{
	return !may_be_switched(scan);
}

bool plan_record_can_time(const struct perf_args *scan)
{
	return !(scan->traits & (TRAIT_NO_INHERIT | TRAIT_PER_THREAD)) && !find_scattering(scan) &&
	       can_be_added_to(perf_args_value(scan, "output") ?: "perf.data");
}

/* Otherwise perf writes to its output if that is a pipe. The user's own options win. */
static void add_file_and_clock(struct words *command, const struct perf_args *scan)
{
	if (!words_have(command, OUR_OUTPUT))
		words_add(command, OUR_OUTPUT);
	add_clock(command, scan);
}

/* A label is part of a sample's raw data, and only the filter can add it. */
static void prepare_labels(struct plan *plan, const struct perf_args *scan)
{
	if (!plan->options.by_region)
		return;
	if ((scan->traits & TRAIT_SWITCHED) && !plan->in_userspace)
		die("--by-region cannot label samples that the module does not see: those of --timings, :S, hardware traces, -n, and -u with this perf. Leave those out, or pick one region with --region NAME");
	if (!plan->in_userspace)
		words_add(&plan->command, "--raw-samples");
	if (!find_scattering(scan) && !plan->opens_no_events)
		plan->profile = perf_args_value(scan, "output") ?: "perf.data";
}

/* The rows go at the end of perf's file, which must be one, and must cover the same calls. */
static void prepare_durations(struct plan *plan, const struct perf_args *scan)
{
	const char *unfit = perf_args_find(scan, "overwrite") ? "overwrite" : find_scattering(scan);
	const char *path = perf_args_value(scan, "output") ?: "perf.data";

	if (plan->options.per_call)
		die("--per-call divides counters. Use it with perfgate stat --by-region");
	if (!plan->options.durations || plan->opens_no_events)
		return;
	if (plan->cpu_wide || ((scan->traits & TRAIT_CPUS) && !(scan->traits & TRAIT_TASKS)))
		die("--durations and --waits follow threads, and not whole CPUs. Name a program or -p PID, without -a, -C and -G; or use --by-region");
	if (unfit)
		die("--durations and --waits need the whole run in one file of a known name. Leave out --%s, or use --by-region",
		    unfit);
	if (perf_args_find(scan, "no-timestamp"))
		die("--durations and --waits need the time of each sample. Leave out --no-timestamp");
	if (!can_be_added_to(path))
		die("--durations and --waits add to the end of perf's file, which a pipe or a directory cannot take. Give -o a file");
	plan->rows = (struct row_plan){ .wanted = true, .path = path };
	plan->user_waits = plan->options.waits &&
			   ask_kernel_for_event((struct perf_event_attr){ 0 }) == EACCES;
	add_file_and_clock(&plan->command, scan);
}

static void plan_in_userspace(struct plan *plan, const struct perf_args *scan, char **args)
{
	prepare_labels(plan, scan);
	prepare_durations(plan, scan);
	if (plan->profile)
		add_file_and_clock(&plan->command, scan);
	words_add_until(&plan->command, args, NULL);
}

static void plan_for_module(struct plan *plan, struct perf_args *scan, char **args)
{
	bool rewrites = plan->options.sampling || plan->options.timings || plan->options.durations;

	prepare_user_filter(plan, scan);
	prepare_sampling(plan, scan);
	prepare_labels(plan, scan);
	prepare_durations(plan, scan);
	if (plan->options.timings)
		plan_scope_for_counters(plan);
	else
		prevent_large_pebs(&plan->command, scan);
	keep_sideband(&plan->command, scan, rewrites);
	if (rewrites)
		record_events_rewrite(plan, scan, args);
	else
		words_add_until(&plan->command, args, NULL);
}

/* With no -o, perf writes to its standard output if that is a pipe. */
static const char *find_output(const struct plan *plan, const struct perf_args *scan)
{
	struct stat status;

	if (plan->opens_no_events || plan->sink)
		return NULL;
	if (perf_args_find(scan, "output") || words_have(&plan->command, OUR_OUTPUT) ||
	    fstat(STDOUT_FILENO, &status) || !S_ISFIFO(status.st_mode))
		return perf_args_value(scan, "output") ?: "perf.data";
	return NULL;
}

static bool perf_has_more_rights(void)
{
	const char *why;
	struct elf_file *perf = target_open_program(perf_path(), &why);
	bool has = perf && workload_file_gains_rights(perf);

	elf_file_close(perf);
	return has;
}

/* Some kernels refuse a user even an event in user mode, unless its stacks leave the kernel out by name. */
static bool needs_user_callchains(const struct perf_args *scan)
{
	return perf_args_record_stacks(scan) && !perf_args_find(scan, "kernel-callchains") &&
	       ask_kernel_for_event((struct perf_event_attr){ .sample_type = PERF_SAMPLE_CALLCHAIN,
							      .exclude_kernel = 1 }) == EACCES &&
	       !perf_has_more_rights();
}

void plan_record(struct plan *plan, char **args)
{
	struct perf_args scan = plan_perf(plan, PERF_RECORD, args);

	build_ids_plan(plan, &scan);
	/* So that perfgate report finds it, whichever backend has been chosen. */
	if (plan->labels_unasked && !perf_args_find(&scan, "output"))
		words_add(&plan->command, OUR_OUTPUT);
	if (plan->in_userspace)
		plan_in_userspace(plan, &scan, args);
	else
		plan_for_module(plan, &scan, args);
	if (plan->user_waits || needs_user_callchains(&scan))
		words_insert(&plan->command, plan->first_option, "--user-callchains");
	plan->output = find_output(plan, &scan);
	perf_args_respell(PERF_RECORD, &plan->command, plan->first_option);
}

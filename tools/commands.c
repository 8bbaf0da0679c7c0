// SPDX-License-Identifier: MIT
/* record, stat, run and perf: from the user's words to the profiler's command line. */
#include <glob.h>
#include <stdlib.h>

#include "ask_perf.h"
#include "child.h"
#include "commands.h"
#include "perf_args.h"
#include "perf_events.h"
#include "profile.h"
#include "sampling.h"
#include "util.h"
#include "words.h"

#ifdef __x86_64__
#define ON_X86 true
#else
#define ON_X86 false
#endif

static struct words start_perf_command(void)
{
	struct words words = { 0 };

	words_add(&words, perf_path());
	return words;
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

/*
 * The driver does not batch samples whose time must come from a clock of the kernel. Unlike another
 * field or --no-buffering, that costs neither space nor wakeups. The user's own options come later,
 * and win. Hardware traces need the default clock.
 */
static void prevent_large_pebs(struct words *command, const struct perf_args *scan)
{
	if (!may_use_large_pebs(scan) || (scan->traits & TRAIT_TRACE))
		return;
	words_add(command, "--clockid=monotonic");
	/* Only there does perf leave the time out. */
	if (scan->traits & TRAIT_PER_THREAD)
		words_add(command, "--timestamp");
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
	words_add(command, "-e");
	words_add(command, "dummy");
	if (!(scan->traits & TRAIT_EVENTS) && !names_default) {
		words_add(command, "-e");
		words_add(command, DEFAULT_EVENT);
	}
}

static void choose_scope_for_counters(struct profile *profile)
{
	struct gate_options *options = &profile->options;

	if (!profile->cpu_wide || options->scope == PERFGATE_SCOPE_ALL)
		return;
	if (options->scope_given)
		die("CPU-wide counters cannot be gated in scope %s. Use --scope=all, or count a program without -a, -C, -G, -u and uncore events",
		    scope_name(options->scope));
	options->scope = PERFGATE_SCOPE_ALL;
	profile->notice =
		"using --scope=all, as CPU-wide counters need: they count every task while the gate is open";
}

/* Such as uncore and energy counters. perf looks for them where SYSFS_PATH says. */
static bool machine_has_cpu_wide_pmus(void)
{
	char *pattern =
		formatted("%s/bus/event_source/devices/*/cpumask", getenv("SYSFS_PATH") ?: "/sys");
	glob_t paths;
	bool found = !glob(pattern, GLOB_NOSORT, NULL, &paths);

	globfree(&paths);
	free(pattern);
	return found;
}

/* perf stat counts whole CPUs unasked if none of its events can follow a task. */
static bool may_go_system_wide(const struct perf_args *scan)
{
	return (scan->traits & TRAIT_OPENED) &&
	       !(scan->traits & (TRAIT_PER_TASK | TRAIT_CPUS | TRAIT_TASKS)) &&
	       machine_has_cpu_wide_pmus();
}

static void learn_stat_events(struct profile *profile, const struct perf_args *scan)
{
	struct stat_trial trial = { 0 };

	if (scan->traits & TRAIT_NO_RUN)
		return;
	perf_args_add_selection(&profile->selection, scan);
	if ((scan->traits & TRAIT_METRICS) || may_go_system_wide(scan))
		trial = ask_perf_to_count(&profile->selection);
	if (trial.system_wide && !(scan->traits & TRAIT_TASKS)) {
		profile->cpu_wide = true;
		profile->target.kind = TARGET_MACHINE;
	}
	profile->counts_run_time = trial.run_time || (scan->traits & TRAIT_RUN_TIME);
	profile->needs_no_events = (scan->traits & (TRAIT_NO_DEFAULT | TRAIT_RUN_TIME)) &&
				   !(scan->traits & (TRAIT_OPENED | TRAIT_METRICS));
}

static void prepare_stat(struct profile *profile, const struct perf_args *scan)
{
	if (scan->traits & TRAIT_BPF_COUNTERS)
		die("BPF counters run outside the gate. Leave out --bpf-counters, -b and the :b modifier");
	if (options_shape_samples(&profile->options))
		die("--context, --split-contexts, --extrapolate and --timings act on samples. Use them with perfgate record");
	learn_stat_events(profile, scan);
	choose_scope_for_counters(profile);
}

/* A newer perf watches a user's tasks with CPU-wide events and a BPF filter, so they are switched. */
static void prepare_user_filter(struct profile *profile, struct perf_args *scan)
{
	if (!(scan->traits & TRAIT_USER) || profile->opens_no_events || !ask_perf_filters_users())
		return;
	if (options_shape_samples(&profile->options))
		die("this perf picks a user's samples with BPF, which --context, --split-contexts, --extrapolate and --timings cannot work with. Use -p or -a in place of -u");
	scan->traits |= TRAIT_SWITCHED;
	if (scan->pids || scan->tids)
		return;
	scan->traits = (scan->traits & ~TRAIT_TASKS) | TRAIT_CPUS;
	profile->cpu_wide = true;
	choose_scope_for_counters(profile);
}

static void add_record_args(struct words *command, struct profile *profile, struct perf_args *scan,
			    char **args)
{
	bool rewrites = profile->options.sampling || profile->options.timings;

	prepare_user_filter(profile, scan);
	sampling_prepare(profile, scan);
	if (profile->options.timings)
		choose_scope_for_counters(profile);
	else
		prevent_large_pebs(command, scan);
	keep_sideband(command, scan, rewrites);
	if (rewrites)
		sampling_add_args(command, profile, scan, args);
	else
		words_add_until(command, args, NULL);
}

/* The command holds perf's words up to its subcommand, and args those that follow. */
static int run_perf(enum perf_tool tool, struct words *command, char **args, uint32_t start)
{
	struct profile profile = { .options.start = start, .is_perf = true };
	size_t first_arg = command->count;
	struct perf_args scan;
	int status;

	args = options_parse(&profile.options, args);
	scan = perf_args_scan(tool, args);
	if (scan.gate_option)
		die("%s is a gate option: put it before perf's options, right after '%s'",
		    *scan.gate_option, command->list[command->count - 1]);

	profile.target = perf_args_target(&scan);
	profile.cpu_wide = perf_args_cpu_wide(&scan);
	profile.in_cgroups = scan.traits & TRAIT_CGROUP;
	profile.off_cpu = scan.traits & TRAIT_OFF_CPU;
	profile.prints_elapsed_time = tool == PERF_STAT;
	profile.opens_no_events = scan.traits & TRAIT_NO_RUN;
	if (tool == PERF_STAT) {
		prepare_stat(&profile, &scan);
		words_add_until(command, args, NULL);
	} else {
		add_record_args(command, &profile, &scan, args);
	}

	perf_args_respell(tool, command, first_arg);
	profile.argv = command->list;
	status = profile_run(&profile);
	words_free(&profile.selection);
	words_free(command);
	return status;
}

static int run_subcommand(enum perf_tool tool, const char *name, char **args)
{
	struct words command = start_perf_command();

	words_add(&command, name);
	return run_perf(tool, &command, args, PERFGATE_START_CLOSED);
}

int command_record(char **args)
{
	return run_subcommand(PERF_RECORD, "record", args);
}

int command_stat(char **args)
{
	return run_subcommand(PERF_STAT, "stat", args);
}

int command_run(char **args)
{
	struct profile profile = { .options.start = PERFGATE_START_CLOSED };

	args = options_parse(&profile.options, args);
	if (equal(args[0], "--"))
		args++;
	else if (args[0] && args[0][0] == '-')
		die("unknown option '%s'. See: perfgate --help", args[0]);
	if (!args[0])
		die("run needs a profiler. Try: perfgate run -- samply record ./program");
	if (profile.options.sampling || profile.options.timings)
		die("--split-contexts, --extrapolate and --timings add to perf's arguments, which run leaves alone. Use perfgate record");
	profile.argv = args;
	return profile_run(&profile);
}

int command_perf(char **args)
{
	char **subcommand = perf_args_find_subcommand(args);
	enum perf_tool tool = equal(*subcommand, "stat") ? PERF_STAT : PERF_RECORD;
	struct words command = start_perf_command();
	char **flag = NULL;

	if (tool == PERF_STAT || equal(*subcommand, "record"))
		flag = perf_args_scan(tool, subcommand + 1).self_profiling;
	if (!flag) {
		words_add_until(&command, args, NULL);
		exec_profiler(command.list, true);
	}

	/* The flag poses as one of perf's, so it may stand anywhere among them. */
	for (; *flag; flag++)
		flag[0] = flag[1];
	words_add_until(&command, args, subcommand + 1);
	return run_perf(tool, &command, subcommand + 1, PERFGATE_START_OPEN);
}

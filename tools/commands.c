// SPDX-License-Identifier: MIT
/* record, stat, run and perf: from the user's words to the profiler's command line. */
#include "child.h"
#include "commands.h"
#include "event_list.h"
#include "perf_args.h"
#include "profile.h"
#include "sampling.h"
#include "util.h"
#include "words.h"

static struct words start_perf_command(void)
{
	struct words words = { 0 };

	words_add(&words, perf_path());
	return words;
}

/*
 * perf asks its first event for the mmap and comm records. A switched event gets none while the
 * gate is closed, so a dummy, which is never gated, takes that place.
 */
static void keep_sideband(struct words *command, const struct perf_args *scan, bool names_default)
{
	bool default_event = !(scan->traits & TRAIT_EVENTS);
	bool precise = default_event || (scan->traits & TRAIT_PRECISE);

	/* For CPU-wide events perf adds a dummy itself, and ours would shift the list of -G. */
	if (perf_args_cpu_wide(scan) || (scan->traits & TRAIT_DUMMY_FIRST))
		return;
	if (!(scan->traits & TRAIT_SWITCHED) && !(precise && (scan->traits & TRAIT_FIXED_PERIOD)))
		return;
	words_add(command, "-e");
	words_add(command, "dummy");
	if (default_event && !names_default) {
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
		die("CPU-wide counters cannot be gated in scope %s. Use --scope=all, or count a program without -a, -C and -G",
		    scope_name(options->scope));
	options->scope = PERFGATE_SCOPE_ALL;
	profile->notice =
		"using --scope=all, as CPU-wide counters need: they count every task while the gate is open";
}

static void prepare_stat(struct profile *profile, const struct perf_args *scan)
{
	if (scan->traits & TRAIT_BPF_COUNTERS)
		die("BPF counters run outside the gate. Leave out --bpf-counters, -b and the :b modifier");
	if (options_shape_samples(&profile->options))
		die("--context, --split-contexts, --extrapolate and --timings act on samples. Use them with perfgate record");
	choose_scope_for_counters(profile);
}

static void add_record_args(struct words *command, struct profile *profile, struct perf_args *scan,
			    char **args)
{
	bool rewrites = profile->options.sampling || profile->options.timings;

	sampling_prepare(profile, scan, command->list[0]);
	if (profile->options.timings)
		choose_scope_for_counters(profile);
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
	struct perf_args scan;
	int status;

	args = options_parse(&profile.options, args);
	scan = perf_args_scan(tool, args);
	if (scan.gate_option)
		die("%s is a gate option: put it before perf's options, right after '%s'",
		    *scan.gate_option, command->list[command->count - 1]);

	profile.target = perf_args_target(&scan);
	profile.cpu_wide = perf_args_cpu_wide(&scan);
	profile.off_cpu = scan.traits & TRAIT_OFF_CPU;
	profile.prints_elapsed_time = tool == PERF_STAT;
	profile.opens_no_events = scan.traits & TRAIT_NO_RUN;
	if (tool == PERF_STAT) {
		prepare_stat(&profile, &scan);
		words_add_until(command, args, NULL);
	} else {
		add_record_args(command, &profile, &scan, args);
	}

	profile.argv = command->list;
	status = profile_run(&profile);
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

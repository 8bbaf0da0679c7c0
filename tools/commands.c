// SPDX-License-Identifier: MIT
/* record, stat, run and perf: from the user's words to the profiler's command line. */
#include <stdlib.h>

#include "child.h"
#include "commands.h"
#include "perf_args.h"
#include "profile.h"
#include "util.h"

struct words {
	char **list; /* ended by NULL */
	size_t count;
};

static void add(struct words *words, const char *word)
{
	words->list = allocated(reallocarray(words->list, words->count + 2, sizeof(*words->list)));
	words->list[words->count++] = (char *)word;
	words->list[words->count] = NULL;
}

/* Adds the words from first on, up to the given one or else to their end. */
static void add_until(struct words *words, char **first, char **end)
{
	for (; first != end && *first; first++)
		add(words, *first);
}

static struct words start_perf_command(void)
{
	const char *perf = getenv("PERF");
	struct words words = { 0 };

	add(&words, perf && perf[0] ? perf : "perf");
	return words;
}

/*
 * perf asks its first event for the mmap and comm records. A switched event gets none while the
 * gate is closed, so a dummy, which is never gated, takes that place.
 */
static void keep_sideband(struct words *command, const struct perf_args *scan)
{
	bool default_event = !(scan->traits & TRAIT_EVENTS);
	bool precise = default_event || (scan->traits & TRAIT_PRECISE);

	/* For CPU-wide events perf adds a dummy itself, and ours would shift the list of -G. */
	if (perf_args_cpu_wide(scan) || (scan->traits & TRAIT_DUMMY_FIRST))
		return;
	if (!(scan->traits & TRAIT_SWITCHED) && !(precise && (scan->traits & TRAIT_FIXED_PERIOD)))
		return;
	add(command, "-e");
	add(command, "dummy");
	if (default_event) {
		add(command, "-e");
		add(command, "cycles:P");
	}
}

static void prepare_counting(struct profile *profile, const struct perf_args *scan)
{
	struct gate_options *options = &profile->options;

	if (scan->traits & TRAIT_BPF_COUNTERS)
		die("BPF counters run outside the gate. Leave out --bpf-counters, -b and the :b modifier");
	if (!profile->cpu_wide || options->scope == PERFGATE_SCOPE_ALL)
		return;
	if (options->scope_given)
		die("CPU-wide counters cannot be gated in scope %s. Use --scope=all, or count a program without -a, -C and -G",
		    scope_name(options->scope));
	options->scope = PERFGATE_SCOPE_ALL;
	profile->notice =
		"using --scope=all, as CPU-wide counters need: they count every task while the gate is open";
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

	profile.cpu_wide = perf_args_cpu_wide(&scan);
	profile.off_cpu = scan.traits & TRAIT_OFF_CPU;
	profile.prints_elapsed_time = tool == PERF_STAT;
	profile.opens_no_events = scan.traits & TRAIT_NO_RUN;
	if (tool == PERF_STAT)
		prepare_counting(&profile, &scan);
	else
		keep_sideband(command, &scan);

	add_until(command, args, NULL);
	profile.argv = command->list;
	status = profile_run(&profile);
	free(command->list);
	return status;
}

static int run_subcommand(enum perf_tool tool, const char *name, char **args)
{
	struct words command = start_perf_command();

	add(&command, name);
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
		add_until(&command, args, NULL);
		exec_profiler(command.list, true);
	}

	/* The flag poses as one of perf's, so it may stand anywhere among them. */
	for (; *flag; flag++)
		flag[0] = flag[1];
	add_until(&command, args, subcommand + 1);
	return run_perf(tool, &command, subcommand + 1, PERFGATE_START_OPEN);
}

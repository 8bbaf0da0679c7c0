// SPDX-License-Identifier: MIT
/* perfgate perf: plain perf, unless --self-profiling is among its options. */
#include "cmd/commands.h"
#include "perf/ask.h"
#include "run/child.h"
#include "run/run.h"
#include "util/util.h"

static int run(char **args)
{
	char **subcommand = perf_args_find_subcommand(args);
	enum perf_tool tool = equal(*subcommand, "stat") ? PERF_STAT : PERF_RECORD;
	struct words command = { 0 };
	char **flag = NULL;

	words_add(&command, perf_path());
	if (tool == PERF_STAT || equal(*subcommand, "record"))
		flag = perf_args_scan(tool, subcommand + 1, options_length).self_profiling;
	if (!flag) {
		words_add_until(&command, args, NULL);
		exec_profiler(command.list, true);
	}

	/* It only sets the default, so a --start before it still counts. */
	for (; *flag; flag++)
		flag[0] = flag[1];
	words_add_until(&command, args, subcommand + 1);
	return run_profiler((struct profiler){ tool, .poses_as_perf = true, .command = command },
			    subcommand + 1);
}

const struct command command_perf = {
	.name = "perf",
	.summary = "plain perf, with the added option --self-profiling",
	.usage = "PERF'S ARGUMENTS",
	.help = "Runs plain perf, unless record or stat is given --self-profiling. Then the\n"
		"program can stop and start the events with prctl(PR_TASK_PERF_EVENTS_DISABLE)\n"
		"and prctl(PR_TASK_PERF_EVENTS_ENABLE). They start enabled.\n"
		"\n"
		"    alias perf='perfgate perf'\n"
		"    perf record --self-profiling ./program\n"
		"\n"
		"Since perfgate perf --help is perf's, this text is perfgate help perf.\n",
	.run = run,
};

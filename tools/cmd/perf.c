// SPDX-License-Identifier: MIT
/* perfgate perf: plain perf, unless --self-profiling is among its options. */
#include "cmd/commands.h"
#include "perf/ask.h"
#include "run/child.h"
#include "run/plan_record.h"
#include "run/plan_stat.h"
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

	/* The flag poses as one of perf's, so it may stand anywhere among them. */
	for (; *flag; flag++)
		flag[0] = flag[1];
	words_add_until(&command, args, subcommand + 1);
	return run_profiler(tool == PERF_STAT ? plan_stat : plan_record, command, subcommand + 1,
			    PERFGATE_START_OPEN);
}

const struct command command_perf = {
	.name = "perf",
	.usage = "record|stat --self-profiling ...   (otherwise plain perf)",
	.run = run,
};

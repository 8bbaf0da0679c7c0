// SPDX-License-Identifier: MIT
/* perfgate stat: perf stat, with its events gated. */
#include "cmd/commands.h"
#include "perf/ask.h"
#include "run/plan_stat.h"
#include "run/run.h"

static int run(char **args)
{
	struct words command = { 0 };

	words_add(&command, perf_path());
	words_add(&command, "stat");
	return run_profiler(plan_stat, command, args, PERFGATE_START_CLOSED);
}

const struct command command_stat = {
	.name = "stat",
	.usage = "[GATE OPTIONS] [perf stat's options] [--] PROGRAM...",
	.run = run,
};

// SPDX-License-Identifier: MIT
/* perfgate stat: perf stat, with its events gated. */
#include "cmd/commands.h"
#include "perf/ask.h"
#include "run/run.h"

static int run(char **args)
{
	struct words command = { 0 };

	words_add(&command, perf_path());
	words_add(&command, "stat");
	return run_profiler((struct profiler){ PERF_STAT, .command = command }, args);
}

const struct command command_stat = {
	.name = "stat",
	.summary = "count events in a program's regions with perf stat",
	.usage = "[OPTIONS] [--] PROGRAM...",
	.help = "Runs perf stat, and counts only inside the program's regions.\n"
		"\n"
		"    perfgate stat ./program\n"
		"    perfgate stat --by-region -e cycles,instructions ./program\n"
		"    perfgate stat --region=parse -r 5 ./program\n"
		"\n"
		"The options below may stand anywhere before the program. All others go to perf\n"
		"(see perf stat -h), which is $PERF or is found on PATH.\n",
	.print_more_help = options_help_for_stat,
	.run = run,
};

// SPDX-License-Identifier: MIT
/* perfgate record: perf record, with its events gated. */
#include "cmd/commands.h"
#include "perf/ask.h"
#include "run/run.h"

static int run(char **args)
{
	struct words command = { 0 };

	words_add(&command, perf_path());
	words_add(&command, "record");
	return run_profiler((struct profiler){ PERF_RECORD, .command = command }, args);
}

const struct command command_record = {
	.name = "record",
	.summary = "sample a program's regions with perf record",
	.usage = "[OPTIONS] [--] PROGRAM...",
	.help = "Runs perf record, and keeps only the samples inside the program's regions. If\n"
		"the regions have names, it labels each sample and times each call.\n"
		"\n"
		"    perfgate record ./program && perfgate report\n"
		"    perfgate record -g --waits ./server\n"
		"    sudo perfgate record --function='*Command' -p PID\n"
		"\n"
		"The options below may stand anywhere before the program. All others go to perf\n"
		"(see perf record -h), which is $PERF or is found on PATH.\n",
	.print_more_help = options_help_for_record,
	.run = run,
};

// SPDX-License-Identifier: MIT
/* perfgate run: any profiler, with its events gated. */
#include "cmd/commands.h"
#include "run/run.h"

static int run(char **args)
{
	return run_profiler((struct profiler){ 0 }, args);
}

const struct command command_run = {
	.name = "run",
	.summary = "limit another profiler, such as samply, to the regions",
	.usage = "[OPTIONS] [--] PROFILER...",
	.help = "Runs any profiler that is built on perf events, so that it measures only inside\n"
		"the program's regions. Its arguments are left as they are. Needs the module.\n"
		"\n"
		"    perfgate run -- samply record ./program\n"
		"    perfgate run --descendants -- cargo flamegraph\n",
	.print_more_help = options_help_for_run,
	.run = run,
};

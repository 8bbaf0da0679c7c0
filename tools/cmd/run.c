// SPDX-License-Identifier: MIT
/* perfgate run: any profiler, with its events gated. */
#include "cmd/commands.h"
#include "run/run.h"

static int run(char **args)
{
	return run_profiler(plan_other_profiler, (struct words){ 0 }, args, PERFGATE_START_CLOSED);
}

const struct command command_run = {
	.name = "run",
	.usage = "[GATE OPTIONS] [--] PROFILER...",
	.run = run,
};

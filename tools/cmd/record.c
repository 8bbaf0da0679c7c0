// SPDX-License-Identifier: MIT
/* perfgate record: perf record, with its events gated. */
#include "cmd/commands.h"
#include "perf/ask.h"
#include "run/plan_record.h"
#include "run/run.h"

static int run(char **args)
{
	struct words command = { 0 };

	words_add(&command, perf_path());
	words_add(&command, "record");
	return run_profiler(plan_record, command, args, PERFGATE_START_CLOSED);
}

const struct command command_record = {
	.name = "record",
	.usage = "[GATE OPTIONS] [perf record's options] [--] PROGRAM...",
	.run = run,
};

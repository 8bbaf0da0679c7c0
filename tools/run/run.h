/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_RUN_H
#define TOOLS_RUN_RUN_H

#include "run/plan.h"

/* What a command asks to have run. */
struct profiler {
	enum perf_tool tool; /* 0 if it is not perf */
	bool poses_as_perf; /* so the events start enabled, and nothing is added unasked */
	struct words command; /* perf's words up to its subcommand */
};

/*
 * Takes over the profiler's command. args are the gate options, perf's own and the program.
 * Returns an exit status or STATUS_WANTS_HELP, or dies of the signal that killed the profiler.
 */
int run_profiler(struct profiler profiler, char **args);

#endif

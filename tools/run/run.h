/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_RUN_H
#define TOOLS_RUN_RUN_H

#include "run/plan.h"

/*
 * Takes over the command, which holds perf's words up to its subcommand, if it is to run perf. args
 * begin with the gate options, and start holds unless they say otherwise.
 * Returns an exit status or STATUS_WANTS_HELP, or dies of the signal that killed the profiler.
 */
int run_profiler(planner_t *make_plan, struct words command, char **args, uint32_t start);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_RUNTIMES_H
#define TOOLS_RUN_RUNTIMES_H

#include "run/plan.h"
#include "run/workload.h"

/*
 * Has the workload's runtime, if it has one, write a perf map. That changes perfgate's environment and
 * may change the plan's options. The options that perf then needs are added to the plan's args.
 */
void runtimes_plan(struct plan *plan, const struct workload *workload,
		   const struct perf_args *scan);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_IN_PERF_H
#define TOOLS_RUN_IN_PERF_H

#include "run/plan.h"

/* Call in perfgate's process. */
void in_perf_prepare(const struct plan *plan);

/* Call in the profiler's, after any other change to LD_PRELOAD. */
void in_perf_export(const struct plan *plan);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_PLAN_RECORD_H
#define TOOLS_RUN_PLAN_RECORD_H

#include "run/plan.h"

void plan_record(struct plan *plan, char **args);

/* Whether the module is sure to see each sample, as it must to label it. */
bool plan_record_module_can_label(const struct perf_args *scan);

/* Whether the userspace backend can add durations to such a profile. */
bool plan_record_can_time(const struct perf_args *scan);

#endif

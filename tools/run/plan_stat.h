/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_PLAN_STAT_H
#define TOOLS_RUN_PLAN_STAT_H

#include "run/plan.h"

void plan_stat(struct plan *plan, char **args);

#endif

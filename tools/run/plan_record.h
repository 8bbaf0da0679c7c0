/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_PLAN_RECORD_H
#define TOOLS_RUN_PLAN_RECORD_H

#include "run/plan.h"

void plan_record(struct plan *plan, char **args);

#endif

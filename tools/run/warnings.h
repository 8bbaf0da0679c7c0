/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_WARNINGS_H
#define TOOLS_RUN_WARNINGS_H

#include "run/plan.h"
#include "run/result.h"
#include "warning/warning.h"

/* The ways in which the result of a finished run could mislead. NULL for a correct run. */
struct warning *warnings_find(const struct plan *plan, const struct result *result);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_USERSPACE_TRIAL_H
#define TOOLS_RUN_USERSPACE_TRIAL_H

#include "run/backend.h"
#include "userspace/supervisor.h"

/* Returns empty rows that have the names of the plan's counters, and the costs of boundaries. */
struct rows *userspace_trial_run(const struct plan *plan, const struct backend *backend,
				 struct row_counters *counters);

#endif

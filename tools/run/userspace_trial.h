/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_USERSPACE_TRIAL_H
#define TOOLS_RUN_USERSPACE_TRIAL_H

#include "run/backend.h"
#include "run/row_trial.h"

/* As row_trial_run(). The backend is the one that runs the trial. */
bool userspace_trial_run(const struct plan *plan, const struct backend *backend,
			 struct trial_counters *known);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_SAVING_H
#define TOOLS_RUN_SAVING_H

#include "run/backend.h"

/* With --save-slower-than, gives the plan its sink and perf's defaults. Exits on what cannot work. */
void saving_plan(struct plan *plan, const struct perf_args *scan);

/* Returns the backend, with the flight recorder around it if the plan has a sink. */
const struct backend *saving_wrap(const struct plan *plan, const struct backend *backend);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_BUILD_IDS_H
#define TOOLS_RUN_BUILD_IDS_H

#include "run/plan.h"

/* Adds to perf record's options, so it comes before the user's words. */
void build_ids_plan(struct plan *plan, const struct perf_args *scan);

/* Call once the profile is whole. It does nothing unless the plan has left it work. */
void build_ids_cache(void);

#endif

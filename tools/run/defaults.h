/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_DEFAULTS_H
#define TOOLS_RUN_DEFAULTS_H

#include "run/plan.h"
#include "run/workload.h"

/* What perfgate record would do unasked. */
struct defaults {
	bool labels;
	bool durations; /* if the backend is userspace */
	bool prefers_userspace; /* even where the module is loaded */
};

struct defaults defaults_find(const struct plan *plan, const struct workload *workload,
			      const struct perf_args *scan);

/* Call when the plan has its backend. */
void defaults_apply(const struct defaults *defaults, struct plan *plan,
		    const struct perf_args *scan);

#endif

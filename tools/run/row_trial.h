/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_ROW_TRIAL_H
#define TOOLS_RUN_ROW_TRIAL_H

#include "run/columns.h"
#include "run/plan.h"

/* What the trial has found out, for each of its counters in turn. */
struct trial_counters {
	struct words names;
	struct perfgate_counter attributes[PERFGATE_MAX_COUNTERS];
	bool taken[PERFGATE_MAX_COUNTERS]; /* by a counter of the real run */
	struct cost costs[NR_BOUNDARY_KINDS][MAX_QUANTITIES];
	bool merged[PERFGATE_MAX_COUNTERS]; /* with its like on other kinds of core */
	struct columns columns; /* of the real run's counters */
};

/* Returns whether it has measured the costs. If perf fails, it will say why in the real run. */
bool row_trial_run(const struct plan *plan, struct trial_counters *known);

/* From the output of perf stat -vv, in which counts are numbered. The attributes are filled in. */
void row_trial_learn_names(struct trial_counters *known, const struct plan *plan, size_t count,
			   const char *output);

/* Gives the run's next counter its name and costs. Returns false if the trial did not have it. */
bool row_trial_name_counter(struct trial_counters *known, const struct perfgate_counter *counter,
			    struct rows *rows);

#endif

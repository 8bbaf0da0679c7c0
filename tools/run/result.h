/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_RESULT_H
#define TOOLS_RUN_RESULT_H

#include <time.h>

#include <perfgate.h>

#include "rows/rows.h"
#include "trigger/triggers.h"
#include "userspace/accounts.h"

/* What a run has found out. */
struct result {
	struct trigger_notes triggers;
	time_t started;
	struct timespec older_profile; /* when the file that perf replaces was last changed */
	int wait_status;
	struct perfgate_stats stats;
	struct perfgate_openers openers;
	struct findings findings;
	struct rows *rows; /* NULL unless the plan wants them */
	size_t unnamed_counters;
	const char *uncounted_benchmark; /* one whose calls are not its iterations */
};

#endif

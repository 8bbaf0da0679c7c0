/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_RESULT_H
#define TOOLS_RUN_RESULT_H

#include <time.h>

#include <perfgate.h>

#include "rows/rows.h"
#include "trigger/triggers.h"
#include "recording/findings.h"

/* Threads that exited, or whose process did, with no signal and in a region of their own. */
struct left_open {
	uint64_t calls; /* in one that they had opened by prctl */
	uint64_t names; /* in a named one, which they had not inherited */
	char comm[16]; /* of the first of the former */
	char name[PERFGATE_MAX_NAME +
		  1]; /* the innermost in the first of the latter; may be empty */
};

/* What a run has found out. */
struct result {
	struct trigger_notes triggers;
	time_t started;
	struct timespec older_profile; /* when the file that perf replaces was last changed */
	int wait_status;
	bool interrupted; /* by a signal to perfgate, as from Ctrl-C */
	struct left_open left_open;
	struct perfgate_stats stats;
	struct perfgate_openers openers;
	struct findings findings;
	struct rows *rows; /* NULL unless the plan wants them */
	size_t unnamed_counters;
	const char *uncounted_benchmark; /* one whose calls are not its iterations */
};

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_USERSPACE_SUPERVISOR_H
#define TOOLS_USERSPACE_SUPERVISOR_H

#include "rows/rows.h"
#include "userspace/accounts.h"

/* Which of perf's events the rows have. */
struct row_counters {
	bool wanted;
	bool any; /* all that it opens; otherwise: */
	size_t opened;
	uint64_t named; /* a bit for each of those */
};

struct supervision {
	struct rules rules;
	const char *launcher; /* its path */
	const char *program;
	bool switches; /* perf's events obey one gate; otherwise they run throughout */
	bool controls; /* perf is given --control, in case its descriptors cannot be had */
	bool relays; /* perf's stderr passes through perfgate */
	bool sideband; /* perf's first event is a dummy that must stay on */
	bool keeps_journal;
	bool keeps_rows, per_thread;
	struct row_counters counters;
};

/* These run in this order, and exit on failure. control gets the descriptors for perf's --control. */
void supervisor_open(const struct supervision *supervision, int control[2]);
void supervisor_enter(void); /* in the profiler's process */
void supervisor_start(void);

/* perf has stopped measuring, though the program runs on. */
void supervisor_end_rows(void);

/* Returns how many counters the rows have. From any thread, and also after the stop. */
size_t supervisor_read_rows(struct rows *rows);

/* Returns the accounts. They have no events if the program never started. */
const struct accounts *supervisor_stop(void);

/* The counters' last readings. */
const struct perfgate_reading *supervisor_readings(void);

/* Returns false, with errno, if the journal cannot be added to the profile. */
bool supervisor_store(const char *profile);

void supervisor_close(void);

#endif

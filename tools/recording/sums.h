/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_SUMS_H
#define TOOLS_RECORDING_SUMS_H

#include "recording/tasks.h"
#include "rows/rows.h"

/* Between runs, and once perf has stopped measuring, nothing is added. */
void sums_pause(bool pause);
bool sums_are_paused(void);

/* These add to a task's row for a path. The task may be NULL, unless threads have rows of their own. */
struct perfgate_reading *sums_counters(const struct task *task, struct path *path);
void sums_add_wait(const struct task *task, struct path *path, unsigned int kind,
		   uint64_t length_ns);

/* For the task's prctl, which has been applied. Returns whether a close has ended a call of (unnamed). */
void sums_open(struct task *task);
bool sums_close(struct task *task, struct log_entry *call);

/* Takes over what the task has added up itself. Its open calls are unfinished. */
void sums_end_task(struct task *task);

/* Of all rows, those that threads still keep too. Takes room for each counter. */
void sums_total(struct perfgate_reading *counters);

/* The function turns the readings of counters into those of the rows' columns. */
typedef void readings_merger(struct perfgate_reading *readings);
void sums_copy(struct rows *rows, readings_merger *merge);

/* What the rows show of the run. */
struct sums_facts {
	uint64_t calls, regions;
	uint32_t selected_seen;
	bool has_named_calls, is_crowded, has_cut_name, has_unreadable_name;
};

const struct sums_facts *sums_facts(void);

#endif

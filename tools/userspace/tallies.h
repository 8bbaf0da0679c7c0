/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_USERSPACE_TALLIES_H
#define TOOLS_USERSPACE_TALLIES_H

#include "rows/rows.h"
#include "userspace/watch.h"

/* With apart, each thread has its own rows. */
void tallies_begin(struct model *followed, bool apart, size_t counters);

/* Is given every entry of the task, before the model. */
void tallies_note_waits(struct watch *watch, uint8_t kind);

/* The task has run with the counters on. Returns false if another row has since they were read. */
bool tallies_note_work(const struct task *task);

/* Gives the counters' gains to that row. With restart, they are new counters, and only noted. */
void tallies_note_readings(const struct perfgate_reading *readings, bool restart);

/* For when perf no longer measures. Calls that are open then count as unfinished. */
void tallies_pause(bool pause);

void tallies_copy(struct rows *rows);
void tallies_free(void);

#endif

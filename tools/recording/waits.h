/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_WAITS_H
#define TOOLS_RECORDING_WAITS_H

#include "recording/tasks.h"

/* Takes a PERFGATE_WAIT_*. */
void waits_begin(struct task *task, unsigned int kind);
void waits_end(struct task *task);

/* The task waits for perfgate, which is about to pass a boundary for it. So the wait lies in two calls. */
void waits_divide(struct task *task);

/* Until these, long blocks are in no sum. The first is for a task at its exit. */
void waits_settle_task(struct task *task);
void waits_settle(void);

/* Adds the waits that have not ended to the rows, up to now, as the calls around them are. */
void waits_count_open(void);

/* How long tasks have waited for perfgate inside their calls. */
uint64_t waits_for_perfgate_ns(void);

#endif

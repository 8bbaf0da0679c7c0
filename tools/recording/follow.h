/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_FOLLOW_H
#define TOOLS_RECORDING_FOLLOW_H

#include "recorder/span.h"
#include "recording/meters.h"
#include "recording/tasks.h"

/* A run begins with this task, which is about to exec the program. Any earlier run ends. */
void follow_launch(pid_t pid, int poller, const struct counter *counters, size_t count);

/* Applies all that has happened in the program until now. */
void follow_catch_up(void);

/* Nothing from before this time will be asked about again. */
void follow_forget(uint64_t time_ns);

/* These are for a task that waits for perfgate, after a catch-up. */
void follow_call(struct task *task, bool opens, bool is_proxy);
void follow_marker(struct task *task, const struct mark *mark, uint64_t time_ns);
void follow_join(struct task *task);
void follow_first_call(struct task *task, uint64_t robust_list);

/* perf has stopped measuring, though the program may run on. */
void follow_end_rows(void);

/* The run is over. Tasks that are left are on their own. */
void follow_end(void);

/* Whether any process of a run that has ended may still be there. */
bool follow_may_have_survivors(void);

#endif

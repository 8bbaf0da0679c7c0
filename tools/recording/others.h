/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_OTHERS_H
#define TOOLS_RECORDING_OTHERS_H

#include "recording/tasks.h"

/* Whether the run has rows or labels, and so a place for other threads' work. */
bool others_are_shown(void);

/* Whether the task has never marked and has no path, so that it is among them while its process has one. */
bool others_may_include(struct task *task, const struct path *path, uint64_t time_ns);
bool others_include(struct task *task, const struct path *path, uint64_t time_ns);

/* Whether work of theirs is shown as such, or is left out only because no region caused it. */
bool others_matter(const struct task *task, uint64_t time_ns);

/* The task has been on a CPU since then. Returns how much of that time matters as other threads' work. */
uint64_t others_note_running(struct task *task, uint64_t since_ns);

#endif

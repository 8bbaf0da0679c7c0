/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_USERSPACE_TASK_LOG_H
#define TOOLS_USERSPACE_TASK_LOG_H

#include <stdbool.h>
#include <sys/types.h>

/* Follows that process and all that it starts, in place of any earlier one. Exits on failure. */
void task_log_open(pid_t pid, bool with_switches);

/* Adds what has happened to the queue. Returns false if some of it was lost. */
bool task_log_read(void);

void task_log_close(void);

#endif

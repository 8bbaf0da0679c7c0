/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_LAUNCH_RELAY_H
#define TOOLS_LAUNCH_RELAY_H

#include <stdbool.h>

/* Makes the pipe, and returns the end to wait on. */
int relay_open(const char *launcher_path, const char *program_name);

/* In the profiler's process. Returns a descriptor for the real stderr. */
int relay_enter(void);

/* In any other process. */
void relay_close_input(void);

/* Passes on what is there. Returns false at the end. */
bool relay_pass(void);

/* Also passes on a last line that has no end. Returns whether perf said that its program was killed. */
bool relay_finish(void);

#endif

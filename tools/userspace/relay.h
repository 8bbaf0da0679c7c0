/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_USERSPACE_RELAY_H
#define TOOLS_USERSPACE_RELAY_H

#include <stdbool.h>

#include "util/words.h"

/* Makes the pipe, and returns the end to wait on. */
int relay_open(const char *launcher_path, const char *program_name, bool with_control);

/* In the profiler's process. Returns a descriptor for the real stderr. */
int relay_enter(void);

/* In any other process. */
void relay_close_input(void);

/* Passes on what is there. Returns false at the end. */
bool relay_pass(void);

/* Passes on what is there, and then adds the lines to that list instead, until it is given NULL. */
void relay_keep(struct words *lines);

/* Also passes on a last line that has no end. Returns whether perf said that its program was killed. */
bool relay_finish(void);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_TARGETS_H
#define TOOLS_RUN_TARGETS_H

#include <stdbool.h>

#include "perf/target.h"

/* Exits unless each process or thread of -p or -t is running. */
void targets_require(const struct target *target);

bool target_has_ended(const struct target *target, pid_t id);

/* As in "exited with status 1". The caller frees it. */
char *target_fate(int wait_status);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TRIGGER_KEEPER_H
#define TOOLS_TRIGGER_KEEPER_H

#include <sys/types.h>

/* From now on, killing this process closes none of its descriptors while the profiler lives. */
void keeper_start(pid_t profiler);

/* Does nothing if none was started. */
void keeper_stop(void);

#endif

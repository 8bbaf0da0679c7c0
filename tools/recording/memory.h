/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_MEMORY_H
#define TOOLS_RECORDING_MEMORY_H

#include "recorder/arena.h"
#include "recording/rules.h"

/* NULL until it is open. */
extern struct arena *arena;

void memory_open(const struct rules *rules);

/* In the profiler's process: tells the program where it is. */
void memory_export(void);

/* The recorders stop, and those that wait for perfgate go on. */
void memory_end(void);

/* Gives back the threads' parts, for the report's sake. No process may still be using them. */
void memory_release(void);

#endif

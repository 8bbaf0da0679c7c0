/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TRIGGER_PRELOAD_H
#define TOOLS_TRIGGER_PRELOAD_H

#include <stdbool.h>
#include <stdint.h>

/* These find a library, and exit if it cannot reach the workload. That is NULL if it is unknown. */
void preload_markers(uint32_t chosen_families);
void preload_from_main(const char *workload);

/* Whether that variable names a tool of the user's, which this run replaces. */
bool preload_replaces(const char *variable);

/* Puts them in the environment of this process, which is about to become the profiler. */
void preload_export(void);

/* For a trial, forgets them. */
void preload_nothing(void);

#endif

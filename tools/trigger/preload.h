/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TRIGGER_PRELOAD_H
#define TOOLS_TRIGGER_PRELOAD_H

/* These find a library, and exit if it cannot reach the workload. That is NULL if it is unknown. */
void preload_markers(void);
void preload_from_main(const char *workload);

/* Puts them in the environment of this process, which is about to become the profiler. */
void preload_export(void);

#endif

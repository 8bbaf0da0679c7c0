/* SPDX-License-Identifier: MIT */
/* What the command and the libraries that it preloads agree on. */
#ifndef PERFGATE_PRELOAD_H
#define PERFGATE_PRELOAD_H

/* File names, in PRELOAD_DIRECTORY, which is relative to the directory of the command. */
#define PRELOAD_DIRECTORY "../lib/perfgate"
#define PRELOAD_FROM_MAIN "from_main.so"
#define PRELOAD_MARKERS "markers.so"

/* The variable that holds the id of the profiler's process. */
#define PRELOAD_PROFILER "PERFGATE_PROFILER"

#endif

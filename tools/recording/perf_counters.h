/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_PERF_COUNTERS_H
#define TOOLS_RECORDING_PERF_COUNTERS_H

#include "recording/meters.h"

/* Answers one message of the library that perf stat has loaded. Returns false at the end. */
bool perf_counters_serve(int socket, bool numbered);

/* perf has started the program, with these events. Returns NULL if the library has not been heard from. */
const struct counter *perf_counters_begin_run(size_t *count);

/* Those of the latest run. Returns how many there are. */
size_t perf_counters_describe(struct perfgate_counter *counters);

#endif

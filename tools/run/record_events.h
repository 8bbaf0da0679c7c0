/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_RECORD_EVENTS_H
#define TOOLS_RUN_RECORD_EVENTS_H

#include "run/plan.h"

/* Adds perf record's arguments to the command, with the events that the gate options need. */
void record_events_rewrite(struct plan *plan, const struct perf_args *scan, char **args);

#endif

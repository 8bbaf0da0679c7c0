/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_TAP_H
#define TOOLS_RUN_TAP_H

#include "run/plan.h"

/* With the module, these take perf record's stream to the plan's sink. They run in this order. */
void tap_prepare(struct plan *plan);
void tap_enter(const struct plan *plan); /* in the profiler's process */
void tap_start(void (*on_answer)(void)); /* perf answers only once its events are enabled */
bool tap_stop(void); /* false if the stream was damaged */

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_METRICS_H
#define TOOLS_DIFF_METRICS_H

#include <stdbool.h>

#include "util/words.h"

/* Whether a region's amount is the sum over its calls, which has that of the regions inside. */
bool metric_adds_up(const char *metric);
bool metric_is_time(const char *metric);
bool metric_is_wait(const char *metric);

/* Whether tables have it without being asked. */
bool metric_is_usual(const char *metric);

/* Puts times first and calls last. */
void metrics_sort(struct words *metrics);

/* Whether it is the event as perf renames it for a user who may count only user mode. */
bool metric_is_user_mode_of(const char *metric, const char *event);

#endif

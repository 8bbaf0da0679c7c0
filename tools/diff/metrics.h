/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_METRICS_H
#define TOOLS_DIFF_METRICS_H

#include <stdbool.h>

#include "util/json.h"

/* Whether a region's amount is the sum over its calls, which has that of the regions inside. */
bool metric_adds_up(const char *metric);
bool metric_is_time(const char *metric);

/* Whether tables have it without being asked. */
bool metric_is_usual(const char *metric);

/* The names of a set, time first and calls last. The caller frees the list. */
json_t *metrics_in_order(json_t *set);

#endif

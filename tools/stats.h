/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_STATS_H
#define TOOLS_STATS_H

#include <perfgate.h>

#include "json.h"

/* How many events obeyed the gate, and how many did not. */
unsigned long long stats_gated(const struct perfgate_stats *stats);
unsigned long long stats_ungated(const struct perfgate_stats *stats);

/* Adds a session's settings and statistics to the open object. */
void stats_json(struct json *json, const struct perfgate_stats *stats);

#endif

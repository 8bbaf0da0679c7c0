/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_STATS_H
#define TOOLS_RUN_STATS_H

#include <perfgate.h>

#include "util/json.h"

/* How many events obeyed the gate, and how many did not. */
unsigned long long stats_gated(const struct perfgate_stats *stats);
unsigned long long stats_ungated(const struct perfgate_stats *stats);

/* The total that lies at that offset in the struct. */
unsigned long long stats_total_at(const struct perfgate_stats *stats, size_t offset);

/* Adds a session's settings and statistics. */
void stats_add_json(json_t *object, const struct perfgate_stats *stats);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SAMPLE_SINK_H
#define PG_SAMPLE_SINK_H

#include "core/event.h"

void pg_sink_link(struct pg_event *weak);
void pg_sink_unlink(struct pg_event *weak);
struct perf_event *pg_sink_find(struct pg_event *source, unsigned int context);

#endif

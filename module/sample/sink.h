/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SAMPLE_SINK_H
#define PG_SAMPLE_SINK_H

#include "core/event.h"

/* Call when an event has joined. One that is left without a sink is reported as unsplit. */
void pg_sink_link(struct pg_event *weak);
void pg_sink_unlink(struct pg_event *weak);
/*
 * The copy that is running on this CPU, and not the root: the kernel gives no user call chain
 * through the event of another task.
 */
struct perf_event *pg_sink_find(struct pg_event *source, unsigned int context);

#endif

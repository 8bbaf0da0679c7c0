/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SAMPLE_FILTER_H
#define PG_SAMPLE_FILTER_H

#include "core/event.h"

void pg_filter_attach(struct pg_event *weak);
/* A handler that is still running needs nothing that RCU does not keep for it. */
void pg_filter_detach(struct pg_event *weak);
/* A profiler's event might have been given another handler, so learn them from events of our own. */
int pg_filter_init(void);

#endif

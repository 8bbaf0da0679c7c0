/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SAMPLE_FILTER_H
#define PG_SAMPLE_FILTER_H

#include "core/event.h"

void pg_filter_attach(struct pg_event *weak);
void pg_filter_detach(struct pg_event *weak);

#endif

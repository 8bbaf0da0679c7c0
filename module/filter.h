/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_FILTER_H
#define PG_FILTER_H

#include "event.h"

void pg_filter_attach(struct pg_event *weak);
void pg_filter_detach(struct pg_event *weak);
int pg_filter_init(void);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_ATTACH_TOTALS_H
#define PG_ATTACH_TOTALS_H

#include "core/event.h"

void pg_totals_add(struct perfgate_stats *totals, struct pg_event *weak);
void pg_totals_keep(struct pg_event *weak);

#endif

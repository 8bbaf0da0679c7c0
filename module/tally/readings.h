/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_READINGS_H
#define PG_TALLY_READINGS_H

#include "core/event.h"
#include "tally/store.h"

void pg_readings_number(struct pg_event *weak);
void pg_readings_unnumber(struct pg_event *weak);
bool pg_readings_take(struct pg_ledger *ledger);

#endif

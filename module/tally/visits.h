/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_VISITS_H
#define PG_TALLY_VISITS_H

#include "tally/store.h"

/* A visit leaves room for all the levels that its path can gain. */
static inline bool pg_visits_have_room(const struct pg_ledger *ledger)
{
	return ledger->depth + PERFGATE_MAX_LEVELS < PG_MAX_DEPTH &&
	       ledger->nr_visits < PERFGATE_MARKER_SLOTS;
}

bool pg_visits_begin(struct pg_ledger *ledger, struct pg_marker *marker, u64 slot, u64 now,
		     struct pg_lack *lack);
bool pg_visits_enter(struct pg_ledger *ledger, struct pg_marker *marker, unsigned int index,
		     u64 slot);
unsigned int pg_visits_outlast(struct pg_ledger *ledger, unsigned long address, u64 now);

#endif

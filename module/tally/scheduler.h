/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_SCHEDULER_H
#define PG_TALLY_SCHEDULER_H

#include "tally/store.h"

/* How many sessions have tallies. */
extern unsigned int pg_scheduler_listeners;

static inline bool pg_scheduler_is_heard(void)
{
	return READ_ONCE(pg_scheduler_listeners);
}

void pg_scheduler_split_wait(struct pg_ledger *ledger, u64 now, u64 *parts);
int pg_scheduler_listen(void);
void pg_scheduler_ignore(void);

#endif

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

/* These take the flags of a session's tallies. */
int pg_scheduler_listen(u32 flags);
void pg_scheduler_ignore(u32 flags);

#endif

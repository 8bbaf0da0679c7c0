/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_WAKERS_H
#define PG_TALLY_WAKERS_H

#include "tally/store.h"

/* How many sessions have PERFGATE_TALLIES_WAKERS. */
extern unsigned int pg_wakers_listeners;

/* For every switch meanwhile, before the ledgers hear of it. */
void pg_wakers_switch(struct task_struct *prev, struct task_struct *next, u64 now);

/* The ledger's task is getting this CPU, after a wait with those parts. */
void pg_wakers_end_wait(struct pg_ledger *ledger, const u64 *parts, u64 now);

/* As the current task begins to exit. Needs RCU. */
void pg_wakers_note_exit(void);

/* Under listeners_mutex. */
int pg_wakers_listen(void);
void pg_wakers_ignore(void);

#endif

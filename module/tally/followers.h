/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_FOLLOWERS_H
#define PG_TALLY_FOLLOWERS_H

#include "tally/store.h"

bool pg_followers_catch_up(struct pg_ledger *ledger, bool settled);
void pg_followers_arrive(struct pg_ledger *ledger);
void pg_followers_depart(struct pg_ledger *ledger);
bool pg_followers_may_run(struct pg_ledger *ledger);
void pg_followers_interrupt(struct pg_task *t);

#endif

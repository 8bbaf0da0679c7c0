/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_REBASE_H
#define PG_TALLY_REBASE_H

#include "tally/store.h"

bool pg_rebase(struct pg_ledger *ledger, struct pg_lack *lack);

#endif

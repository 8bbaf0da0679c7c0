/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_LEVELS_H
#define PG_TALLY_LEVELS_H

#include "tally/store.h"

void pg_levels_read(struct pg_ledger *ledger, bool settled, struct pg_lack *lack);

#endif

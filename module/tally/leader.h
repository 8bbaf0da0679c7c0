/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_LEADER_H
#define PG_TALLY_LEADER_H

#include "tally/store.h"

struct pg_ledger *pg_leader_of_path(struct pg_watch *watch, bool *known);

#endif

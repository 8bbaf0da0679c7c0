/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_UNENDED_H
#define PG_TALLY_UNENDED_H

#include "tally/store.h"

struct pg_unended *pg_unended_find(struct pg_tallies *tallies, struct pg_node *node);
bool pg_unended_provide(struct pg_tallies *tallies, struct pg_node *node);
void pg_unended_count(struct pg_unended *unended, int change, u64 begun_ns);
bool pg_unended_exist(struct pg_tallies *tallies);
void pg_unended_settle(struct pg_task *t);
void pg_unended_report(struct pg_tallies *tallies, struct pg_node *node, u64 now,
		       struct perfgate_span_sums *out);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_CENSUS_H
#define PG_GATE_CENSUS_H

#include "gate/pairing.h"

/* A census runs with interrupts off, so it looks at no more tasks than this. */
#define PG_CENSUS_TASKS 512

void pg_census_init(struct pg_session *session);
void pg_census_end(struct pg_session *session);
void pg_census_enlist(struct pg_watch *watch, struct pg_watch *maker);
unsigned long pg_census_move(struct pg_watch *watch, enum pg_source source, enum pg_state state,
			     bool held, bool was_open);
void pg_census_want(struct pg_watch *watch);
void pg_census_take_wanted(struct pg_task *t);
unsigned long pg_census_exit(struct pg_watch *watch);
void pg_census_report(struct pg_session *session, struct perfgate_stats *out);

#endif

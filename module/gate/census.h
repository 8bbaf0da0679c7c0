/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_CENSUS_H
#define PG_GATE_CENSUS_H

#include "gate/pairing.h"

/* A census runs with interrupts off, so it looks at no more tasks than this. */
#define PG_CENSUS_TASKS 512

void pg_census_init(struct pg_session *session);
/* Call once the session has no watch left. */
void pg_census_end(struct pg_session *session);
/* Has each census look at the task. @maker is the listed watch of the task that has just made it. */
void pg_census_enlist(struct pg_watch *watch, struct pg_watch *maker);
unsigned long pg_census_move(struct pg_watch *watch, enum pg_source source, enum pg_state state,
			     bool held, bool was_open);
/* For a task that has just been enlisted, and whose move asked too early. */
void pg_census_want(struct pg_watch *watch);
void pg_census_take_wanted(struct pg_task *t);
/* Call once the task counts as exited, and before its functions are given up. */
void pg_census_exit(struct pg_watch *watch);
void pg_census_report(struct pg_session *session, struct perfgate_stats *out);

#endif

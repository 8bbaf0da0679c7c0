/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_ENROL_H
#define PG_TALLY_ENROL_H

#include "core/event.h"
#include "tally/store.h"

int pg_enrol_begin(struct pg_session *session, const struct perfgate_tallies *request);
void pg_enrol_end(struct pg_session *session);
void pg_enrol_join(struct pg_event *weak);
void pg_enrol_leave(struct pg_event *weak);
void pg_enrol_fork(struct pg_task *t, struct pg_task *maker);
bool pg_enrol_give_ledger(struct pg_session *session, struct pg_task *t);
void pg_enrol_last_reading(void);
unsigned long pg_enrol_exit(struct pg_watch *watch);
void pg_enrol_free(struct pg_watch *watch);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_UPDATE_H
#define PG_TALLY_UPDATE_H

#include "tally/store.h"

/* A session that finds no memory is passed over for a while, but a slow failure can outlast that. */
#define PG_MAX_FAILURES PERFGATE_MAX_WATCHERS

void pg_update_for_marker(struct pg_task *t, u32 operation);
void pg_update_cut_short(struct pg_watch *watch);
void pg_update_for_function(struct pg_watch *watch);
bool pg_update_provide(struct pg_session *session, struct pg_task *t, const struct pg_lack *lack);
unsigned long pg_update_in_work(struct pg_task *t, unsigned long todo);
void pg_update_start_calls(struct pg_task *t);

#endif

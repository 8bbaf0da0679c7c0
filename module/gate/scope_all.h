/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_SCOPE_ALL_H
#define PG_GATE_SCOPE_ALL_H

#include "core/watch.h"

void pg_all_reset(struct pg_session *session);
void pg_all_vote(struct pg_session *session, enum pg_state old, enum pg_state state);
void pg_all_count_inside(struct pg_session *session, int threads);
unsigned long pg_all_follow_up(struct pg_watch *watch);
struct pg_session *pg_all_get_unswitched(struct pg_task *t);
int pg_all_begin_switch(struct pg_session *session);
void pg_all_end_switch(struct pg_session *session);

#endif

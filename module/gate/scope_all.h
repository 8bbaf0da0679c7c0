/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_SCOPE_ALL_H
#define PG_GATE_SCOPE_ALL_H

#include "core/watch.h"

void pg_all_reset(struct pg_session *session);
void pg_all_vote(struct pg_session *session, enum pg_state old, enum pg_state state);
/* After a vote, in a session with switched events. Returns what the task has to do for it. */
unsigned long pg_all_follow_up(struct pg_watch *watch);
/* Returns a reference to a session whose events the current task has yet to switch, or NULL. */
struct pg_session *pg_all_get_unswitched(struct pg_task *t);
/* Fixes the state that switched events are to take. Returns 1 to open, -1 to close, or 0. */
int pg_all_begin_switch(struct pg_session *session);
void pg_all_end_switch(struct pg_session *session);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_OVERRIDE_H
#define PG_GATE_OVERRIDE_H

#include "core/watch.h"

enum pg_state pg_override_state(struct pg_session *session, struct pg_task *t);
enum pg_state pg_override_of(struct pg_watch *watch);
void pg_override_allow(struct pg_session *session, bool allow);
void pg_override_set(struct pg_watch *watch, enum pg_state state);
unsigned long pg_override_follow_up(struct pg_watch *watch);
unsigned long pg_override_call(struct pg_watch *watch, enum pg_state state, enum pg_state *was);
unsigned long pg_override_exit(struct pg_watch *watch);
void pg_override_hand_down(struct pg_watch *watch);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_MOVE_H
#define PG_MOVE_H

#include "watch.h"

enum pg_state pg_move_state(struct pg_session *session, struct pg_task *t);

/* These return what the task has to do before it next runs in user mode. */
unsigned long pg_move_call(struct pg_watch *watch, enum pg_state state, enum pg_state *was);
unsigned long pg_move_trigger(struct pg_watch *watch, u32 role, unsigned long sp, bool in_kernel);
unsigned long pg_move_exec(struct pg_watch *watch);
unsigned long pg_move_exit(struct pg_watch *watch);

void pg_move_fork(struct pg_watch *watch, struct pg_watch *from, u64 clone_flags);
void pg_move_bequeath(struct pg_watch *watch);

#endif

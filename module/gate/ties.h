/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_TIES_H
#define PG_GATE_TIES_H

#include "core/watch.h"

bool pg_ties_are_wanted(struct pg_task *t);
void pg_ties_attach(struct pg_watch *watch);
void pg_ties_note_follower(struct pg_task *t);
void pg_ties_update_cpu_wide(struct pg_session *session);
void pg_ties_fork(struct pg_task *t, struct pg_task *maker, u64 clone_flags);
unsigned long pg_ties_exec(struct pg_task *t);
unsigned long pg_ties_exit(struct pg_task *t);
void pg_ties_free(struct pg_task *t);
void pg_ties_after_hit(struct pg_session *session);
unsigned long pg_ties_review(struct pg_task *t, unsigned long todo);

#endif

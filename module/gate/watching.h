/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_WATCHING_H
#define PG_GATE_WATCHING_H

#include "core/watch.h"

struct perf_event;

void pg_watch_start(struct pg_watch *watch);
int pg_watch_copies(struct pg_session *session, struct perf_event *root, bool adopted);
int pg_watch_broadly(struct pg_session *session, bool everyone);
void pg_watch_family(struct pg_task *t);
void pg_watch_undo(struct pg_session *session);
void pg_watch_expect_fork(struct pg_task *maker, bool thread);
void pg_watch_inherit(struct pg_task *t, struct pg_task *maker, u64 clone_flags);

#endif

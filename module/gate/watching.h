/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_WATCHING_H
#define PG_GATE_WATCHING_H

#include "core/watch.h"

struct perf_event;

/* The task has exec'd, or its profiler has enabled it: from now on its triggers count. */
void pg_watch_start(struct pg_watch *watch);
/*
 * Watches every task that has a copy of @root. A child whose fork is under way may have a copy and
 * no record. Its maker comes before it in the list, so it will inherit the watch.
 */
int pg_watch_copies(struct pg_session *session, struct perf_event *root, bool adopted);
/* Watches the session's creator and its descendants, or every task. */
int pg_watch_broadly(struct pg_session *session, bool everyone);
/*
 * CPU-wide events give no task a watch. So that such a session can judge the regions of the current
 * task all the same, it watches the task's threads and descendants. A failure costs only a warning.
 */
void pg_watch_family(struct pg_task *t);
/* After a failure that leaves the settings open to change: a watch depends on them. */
void pg_watch_undo(struct pg_session *session);
void pg_watch_expect_fork(struct pg_task *maker, bool thread);
void pg_watch_inherit(struct pg_task *t, struct pg_task *maker, u64 clone_flags);

#endif

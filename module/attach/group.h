/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_ATTACH_GROUP_H
#define PG_ATTACH_GROUP_H

#include "core/event.h"
#include "core/task.h"

struct pg_event *pg_group_find_leader(struct pg_session *session, struct perf_event *root);
int pg_group_join(struct pg_session *session, struct file *file, int fd, u32 role, bool adopted);
int pg_group_leave(struct pg_session *session, struct perf_event *root);
void pg_group_leave_all(struct pg_session *session);
void pg_group_review_all(struct pg_session *session);
void pg_group_review_queued(struct pg_task *t);

#endif

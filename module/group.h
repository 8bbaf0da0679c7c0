/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GROUP_H
#define PG_GROUP_H

#include "event.h"

int pg_group_join(struct pg_session *session, struct file *file, int fd, u32 role, bool adopted);
int pg_group_leave(struct pg_session *session, struct perf_event *root);
void pg_group_leave_all(struct pg_session *session);
void pg_group_review_all(struct pg_session *session);
void pg_group_review_touched(struct pg_task *t);

#endif

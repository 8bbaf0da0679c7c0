/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_OPEN_TIME_H
#define PG_GATE_OPEN_TIME_H

#include "core/watch.h"

void pg_open_time_change(struct pg_session *session, int change);
void pg_open_time_reset(struct pg_session *session);
unsigned int pg_open_time_add_switched(struct pg_session *session, int events);
void pg_open_time_update(struct pg_watch *watch);
void pg_open_time_update_awake(struct pg_watch *watch);
void pg_open_time_update_all(struct pg_session *session);
bool pg_open_time_report(struct pg_session *session, struct perfgate_stats *out);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_OPEN_TIME_H
#define PG_GATE_OPEN_TIME_H

#include "core/watch.h"

/* For a session with one gate, which counts as one task. */
void pg_open_time_change(struct pg_session *session, int change);
/* Call once the session has lost its watches. */
void pg_open_time_reset(struct pg_session *session);
/* Returns how many switched events the session has now. A full barrier. */
unsigned int pg_open_time_add_switched(struct pg_session *session, int events);
/* Call after the task's gate may have moved. Needs RCU. */
void pg_open_time_update(struct pg_watch *watch);
/*
 * Keeps the time that the current task spends awake and open. The scheduler's own sum is brought up
 * to date only at a tick or a sleep, so it serves only for a region that has slept.
 */
void pg_open_time_update_awake(struct pg_watch *watch);
void pg_open_time_update_all(struct pg_session *session);
/* Returns whether any task has been seen open. */
bool pg_open_time_report(struct pg_session *session, struct perfgate_stats *out);

#endif

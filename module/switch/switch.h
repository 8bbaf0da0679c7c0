/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SWITCH_SWITCH_H
#define PG_SWITCH_SWITCH_H

#include "core/event.h"
#include "core/task.h"

void pg_switch_sessions(struct pg_task *t);
void pg_switch_attach(struct pg_event *weak);
void pg_switch_correct(struct pg_event *weak);
void pg_switch_finish_refresh(struct pg_event *weak);
void pg_switch_follow_modify(struct pg_event *weak);
void pg_switch_own_events(bool enable);
void pg_switch_follow_migration(struct pg_event *weak);
void pg_switch_detach(struct pg_event *weak);

#endif

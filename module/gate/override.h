/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_OVERRIDE_H
#define PG_GATE_OVERRIDE_H

#include "core/watch.h"

/* A task that has not moved its gate in scope team has that of the nearest maker who has. */
enum pg_state pg_override_state(struct pg_session *session, struct pg_task *t);
/* The task's own, or its process's. */
enum pg_state pg_override_of(struct pg_watch *watch);
/* From now on, reading one of the session's gates looks for an override first. */
void pg_override_allow(struct pg_session *session, bool allow);
void pg_override_set(struct pg_watch *watch, enum pg_state state);
/* What the current task has to do for the session's switched events to follow its override. */
unsigned long pg_override_follow_up(struct pg_watch *watch);
/* Returns what the task has to do for it, and in @was the override that it replaced. */
unsigned long pg_override_call(struct pg_watch *watch, enum pg_state state, enum pg_state *was);
/* A process's vote ends with its last thread. Returns what the task has to do for that. */
unsigned long pg_override_exit(struct pg_watch *watch);
/* Those who follow a task's triggers keep its last state when its record goes. */
void pg_override_hand_down(struct pg_watch *watch);

#endif

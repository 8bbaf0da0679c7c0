/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_PAIRING_H
#define PG_GATE_PAIRING_H

#include "core/watch.h"

enum pg_source {
	PG_BY_CALL,
	PG_BY_TRIGGER,
};

bool pg_pairing_has_moved(struct pg_watch *watch);
/* Whether the task's own latest move was an open. */
bool pg_pairing_holds_open(struct pg_watch *watch);
u32 pg_pairing_opens(struct pg_watch *watch);
bool pg_pairing_has_two_sources(struct pg_session *session);
/*
 * @held: the task's move before this one was an open. @was_open: its gate was open.
 * Returns whether the move is one of a pair that the task made itself.
 */
bool pg_pairing_move(struct pg_watch *watch, enum pg_source source, enum pg_state state, bool held,
		     bool was_open);
void pg_pairing_set_hit(struct pg_watch *watch, enum pg_state state);
/*
 * The task enters an outermost function. If it seems to be inside one, that has been left by a jump,
 * or is making a tail call: then both will return, one right after the other.
 */
void pg_pairing_enter(struct pg_watch *watch, unsigned long sp);
/* An outermost function returns. */
void pg_pairing_leave(struct pg_watch *watch);
void pg_pairing_jump(struct pg_watch *watch);
/* At exec and exit. A task may well do either inside a function, but hardly after a longjmp. */
void pg_pairing_lose_frame(struct pg_watch *watch);
/* Call before the task's functions and its vote are given up. */
void pg_pairing_exit(struct pg_watch *watch);
/* Those of tasks that have not exited. Needs RCU. */
u64 pg_pairing_open_regions(struct pg_session *session);

#endif

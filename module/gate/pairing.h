/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_PAIRING_H
#define PG_GATE_PAIRING_H

#include "core/watch.h"

enum pg_source {
	PG_BY_CALL,
	PG_BY_TRIGGER,
};

bool pg_pairing_has_moved(struct pg_watch *watch);
bool pg_pairing_holds_open(struct pg_watch *watch);
u32 pg_pairing_opens(struct pg_watch *watch);
bool pg_pairing_has_two_sources(struct pg_session *session);
bool pg_pairing_move(struct pg_watch *watch, enum pg_source source, enum pg_state state, bool held,
		     bool was_open);
void pg_pairing_set_hit(struct pg_watch *watch, enum pg_state state);
void pg_pairing_enter(struct pg_watch *watch, unsigned long sp);
void pg_pairing_leave(struct pg_watch *watch);
void pg_pairing_jump(struct pg_watch *watch);
void pg_pairing_lose_frame(struct pg_watch *watch);
void pg_pairing_exit(struct pg_watch *watch);
u64 pg_pairing_open_regions(struct pg_session *session);

#endif

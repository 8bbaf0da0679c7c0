/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_PAIRING_H
#define PG_PAIRING_H

#include "task.h"

struct pg_watch;

enum pg_source {
	PG_BY_CALL,
	PG_BY_TRIGGER,
};

/* A task's own opens and closes, as one session heard them. Written by the task itself. */
struct pg_pairing {
	u32 opens; /* by triggers */
	u8 hit; /* what its latest trigger said, unless a call came after it */
	u8 depth; /* opens that found its region open already */
	u8 reentries; /* entries to a function at the level of an earlier one */
	bool jumped; /* it has called longjmp inside a function */
	bool strayed; /* by the census: some task of its program has closed for another */
	bool split;
};

bool pg_pairing_holds_open(struct pg_watch *watch);
u32 pg_pairing_opens(struct pg_watch *watch);
bool pg_pairing_has_moved(struct pg_watch *watch);
bool pg_pairing_has_two_sources(struct pg_session *session);
u64 pg_pairing_open_regions(struct pg_session *session, u64 stamp);

unsigned long pg_pairing_move(struct pg_watch *watch, enum pg_source source, enum pg_state state,
			      bool held, bool was_open);
void pg_pairing_enter(struct pg_watch *watch, unsigned long sp);
void pg_pairing_leave(struct pg_watch *watch);
void pg_pairing_lose_frame(struct pg_watch *watch);
void pg_pairing_exit(struct pg_watch *watch);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_REGION_FRAMES_H
#define PG_REGION_FRAMES_H

#include "core/event.h"
#include "core/watch.h"

struct pg_watch *pg_frames_watch(struct pg_session *session, bool make_frames);
void pg_frames_keep(struct pg_watch *watch, unsigned int count);
bool pg_frames_would_fold(struct pg_watch *watch, u8 function);
void pg_frames_add(struct pg_watch *watch, u8 function, unsigned long sp);
struct pg_watch *pg_frames_hear(struct pg_event *trigger);
unsigned int pg_frames_lasting(struct pg_watch *watch, struct pg_event *trigger,
			       struct pt_regs *regs);
void pg_frames_move(struct pg_watch *watch, struct pg_event *trigger, struct pt_regs *regs);
struct pg_watch *pg_frames_holder(struct pg_session *session, struct pg_task *t);
unsigned int pg_frames_count(struct pg_watch *holder);
void pg_frames_fork(struct pg_task *t, struct pg_task *maker, u64 clone_flags);
void pg_frames_settle(struct pg_task *t, bool own_marker, u8 old_levels, const u8 *levels_before);
void pg_frames_exec(struct pg_watch *watch);

#endif

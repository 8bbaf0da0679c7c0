/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_TRIGGER_H
#define PG_GATE_TRIGGER_H

#include "core/event.h"
#include "core/watch.h"

/*
 * Depth is told by the stack pointer and not by counting, since the kernel drops return probes
 * past 64 levels and longjmp skips them. A signal handler's own stack can lie anywhere.
 */
static inline bool pg_is_inside_frame(unsigned long frame, unsigned long sp)
{
	return sp < frame || (__on_sig_stack(sp) && !__on_sig_stack(frame));
}

static inline bool pg_is_pair_role(u32 role)
{
	return role == PERFGATE_ROLE_BEGIN || role == PERFGATE_ROLE_END;
}

static inline bool pg_is_entry_role(u32 role)
{
	return role == PERFGATE_ROLE_ENTER || role == PERFGATE_ROLE_REENTER;
}

/* A child with its maker's stack returns through the same functions. */
static inline bool pg_keeps_stack(u64 clone_flags)
{
	return !(clone_flags & CLONE_VM) || (clone_flags & CLONE_VFORK);
}

void pg_trigger_count(int change);
void pg_trigger_keep_in_place(struct task_struct *child);
bool pg_trigger_fits(struct perf_event *root, u32 role);
unsigned long pg_trigger_move(struct pg_watch *watch, u32 role, unsigned long sp, bool in_kernel);
unsigned long pg_trigger_exec(struct pg_watch *watch);
unsigned long pg_trigger_exit(struct pg_watch *watch);
void pg_trigger_fork(struct pg_watch *watch, struct pg_watch *from, u64 clone_flags);
void pg_trigger_hit(struct pg_event *trigger, struct perf_event *copy, struct pt_regs *regs);

#endif

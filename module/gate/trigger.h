/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_TRIGGER_H
#define PG_GATE_TRIGGER_H

#include "core/event.h"
#include "core/watch.h"

/* Count a new one before its copies are set apart, so that no fork falls between the two. */
void pg_trigger_count(int change);
/*
 * A uprobe stays armed for the task that its event was made for. If a child's events were swapped
 * with its maker's, the child's exit would take the maker's along, and disarm the probe for it.
 * Needs RCU.
 */
void pg_trigger_keep_in_place(struct task_struct *child);
bool pg_trigger_fits(struct perf_event *root, u32 role);
/* Returns what the current task has to do for it. @sp matters only for a function. */
unsigned long pg_trigger_move(struct pg_watch *watch, u32 role, unsigned long sp, bool in_kernel);
/* A program that is started from inside a function goes on to follow its maker. */
unsigned long pg_trigger_exec(struct pg_watch *watch);
unsigned long pg_trigger_exit(struct pg_watch *watch);
void pg_trigger_fork(struct pg_watch *watch, struct pg_watch *from, u64 clone_flags);
/* Needs RCU. */
void pg_trigger_hit(struct pg_event *trigger, struct perf_event *copy, struct pt_regs *regs);

#endif

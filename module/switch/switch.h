/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SWITCH_SWITCH_H
#define PG_SWITCH_SWITCH_H

#include "core/event.h"
#include "core/task.h"

/* Switches the sessions of scope all whose gate the current task has moved. */
void pg_switch_sessions(struct pg_task *t);
void pg_switch_attach(struct pg_event *weak);
/* When a hardware event joins a software group, the kernel resets the states of its members. */
void pg_switch_correct(struct pg_event *weak);
/* PERF_EVENT_IOC_MODIFY_ATTRIBUTES has disabled a breakpoint, and enabled it again if asked to. */
void pg_switch_follow_modify(struct pg_event *weak);
/*
 * A call has enabled or disabled all the events that the current task opened. The compiler may have
 * inlined that past the probes, so this is the only sure word of it.
 */
void pg_switch_own_events(bool enable);
/* When hotplug migrates an uncore event to another CPU, the kernel enables it there, past the veto. */
void pg_switch_follow_migration(struct pg_event *weak);
/* Gives the event back in the state that its profiler last chose. */
void pg_switch_detach(struct pg_event *weak);

#endif

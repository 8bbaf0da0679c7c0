/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_USERSPACE_EVENTS_H
#define TOOLS_USERSPACE_EVENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include <perfgate.h>

#define SIDEBAND_EVENT "gate-sideband"

/* Makes the pipes of perf's --control. theirs are for perf, and ours stay here. */
void events_open_control(int theirs[2], int ours[2]);

/*
 * Takes descriptors for the events that the profiler has open, where that is allowed. With sideband,
 * its first event is a dummy that is never switched. Returns how many it has, or 0.
 */
size_t events_take(pid_t profiler, bool sideband, int relay);

/* Whether that failed; and whether it would work on a child with no more rights than ours. */
bool events_are_denied(void);
bool events_can_be_taken(void);

/* Whether the dummy has to be switched after all. */
bool events_lose_sideband(void);

/* Returns false if perf did not answer in time. */
bool events_switch(bool on);

/* Takes a bit for each event that is to be read, in the order in which perf opened them. */
bool events_read(uint64_t chosen, struct perfgate_reading *readings);

void events_release(void);

#endif

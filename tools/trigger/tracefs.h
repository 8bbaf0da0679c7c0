/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TRIGGER_TRACEFS_H
#define TOOLS_TRIGGER_TRACEFS_H

#include <stdbool.h>
#include <stdint.h>

#include "trigger/functions.h"

struct tracepoint {
	char *name; /* as perf writes it: "group:event" */
	uint64_t id;
};

enum probe_kind {
	PROBE_ENTER,
	PROBE_LEAVE,
	PROBE_JUMP,
	PROBE_BEGIN,
	PROBE_END,
};

/* Finds the tracepoints and probes that "group:event" names, with wildcards. Exits if none. */
struct tracepoint *tracefs_find(const char *pattern);

bool tracefs_is_uprobe(const char *name);

/* Exits, naming the option, unless this process may make probes. */
void tracefs_require_uprobes(const char *option);

/*
 * Makes one event for all the entry points, and returns its id. The index tells those of a kind apart.
 * Unless the note is negative, the event fetches that argument of its USDT probes.
 */
uint64_t tracefs_add_probes(enum probe_kind kind, unsigned int index,
			    const struct entry_point *entries, size_t count, int note);

/* Removes those, once their perf events are closed. */
void tracefs_remove_probes(void);

/* Removes the probes of runs that were killed, if this process may. */
void tracefs_remove_stale_probes(void);

#endif

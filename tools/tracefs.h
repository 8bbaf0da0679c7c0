/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TRACEFS_H
#define TOOLS_TRACEFS_H

#include <stdbool.h>
#include <stdint.h>

#include "functions.h"

struct tracepoint {
	char *name; /* as perf writes it: "group:event" */
	uint64_t id;
};

/* Finds the tracepoints and probes that "group:event" names, with wildcards. Exits if none. */
size_t tracefs_find(const char *pattern, struct tracepoint **found);

bool tracefs_is_uprobe(const char *name);

/* Exits, naming the option, unless this process may make probes. */
void tracefs_require_uprobes(const char *option);

/* Makes one event for the entries of all the functions, and one for their returns. */
void tracefs_add_probes(const struct functions *functions, uint64_t *enter, uint64_t *leave);

/* Removes those, once their perf events are closed. */
void tracefs_remove_probes(void);

/* Removes the probes of runs that were killed, if this process may. */
void tracefs_remove_stale_probes(void);

#endif

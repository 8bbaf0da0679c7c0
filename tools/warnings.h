/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_WARNINGS_H
#define TOOLS_WARNINGS_H

#include "profile.h"
#include "util.h"

#define FIX_DISARMED \
	"As root, write 1 to /sys/kernel/debug/kprobes/enabled, and run: sysctl kernel.ftrace_enabled=1"

struct warning {
	struct warning *next;
	const char *id; /* never changes: scripts match on it */
	char *message;
};

/* For what is known before the run. It is reported with the other warnings, afterwards. */
void warn_later(struct profile *profile, const char *id, const char *format, ...) PRINTF(3, 4);

/* The ways in which the result of a finished run could mislead. NULL for a correct run. */
struct warning *warnings_find(const struct profile *profile);
void warnings_print(const struct warning *list);
void warnings_free(struct warning *list);

#endif

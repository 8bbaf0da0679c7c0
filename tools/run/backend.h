/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_BACKEND_H
#define TOOLS_RUN_BACKEND_H

#include "rows/open_call.h"
#include "run/plan.h"
#include "run/result.h"

#define FIX_DISARMED \
	"As root, write 1 to /sys/kernel/debug/kprobes/enabled, and run: sysctl kernel.ftrace_enabled=1"

/* A way to make a profiler's events obey the gate. Its steps run in this order, and exit on failure. */
struct backend {
	void (*open)(const struct plan *plan);
	/* Looks up the triggers, notes what it learns of them, and may add to the command. */
	void (*prepare)(struct plan *plan, struct result *result);
	/* In perfgate's process, once the profiler's exists and before that goes on. */
	void (*attach)(const struct plan *plan, pid_t profiler);
	/* In the profiler's process, just before its exec. */
	void (*enter)(const struct plan *plan);
	/* perfgate has had a signal. Returns true to keep it from the profiler. It may be NULL. */
	bool (*take_signal)(const struct plan *plan, int number);
	/* Takes a reading of the rows, at any time after prepare(), and in any one thread. */
	void (*read_rows)(struct result *result);
	/* The same for the open calls that are at least so old. */
	void (*visit_open_calls)(uint64_t age_ns, open_call_visitor visit);
	/* Once the profiler has ended, fills in the statistics. Returns false if a file lacks something. */
	bool (*collect)(const struct plan *plan, struct result *result);
	/* After this, the result's notes are gone. */
	void (*close)(void);
};

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_TASK_LOG_H
#define TOOLS_RECORDING_TASK_LOG_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "recording/cpu_log.h"

enum task_event_kind {
	TASK_FORKS,
	TASK_EXECS,
	TASK_RENAMES,
	TASK_EXITS,
	TASK_MARKS, /* for the first time */
	TASK_RUNS,
	TASK_BLOCKS,
	TASK_IS_PREEMPTED,
};

struct task_event {
	uint64_t time_ns;
	uint32_t order; /* of arrival */
	enum task_event_kind kind;
	uint32_t tid;
	bool is_of_cpu; /* of any task; these go to wakers.c, and are not handed over */
	union {
		struct {
			uint32_t pid, maker;
		};
		char comm[16];
		struct thread *thread;
		struct cpu_event of_cpu;
	};
};

/* Follows a process and all that it starts. The poller wakes when there is much to read, or with promptly, any birth. */
void task_log_open(pid_t pid, int poller, bool promptly);

struct task_losses {
	bool tasks, switches;
};

/* Hands over all that has happened up to now, in order, and returns that time. */
uint64_t task_log_read(void (*take)(const struct task_event *event), struct task_losses *losses);

void task_log_close(void);

#endif

/* SPDX-License-Identifier: MIT */
/* A thread's counters, as the recorder and perfgate both read them: one read() for each group. */
#ifndef USERLIB_RECORDER_READINGS_H
#define USERLIB_RECORDER_READINGS_H

#include <linux/errno.h>

#include "../syscall.h"
#include "arena.h"

struct group_reading {
	uint64_t count, enabled_ns, running_ns;
	uint64_t values[PERFGATE_MAX_COUNTERS];
};

/* The kernel refuses to read an inherited group while a new task has only a part of it. */
static inline bool readings_take_group(int fd, size_t members, struct group_reading *group)
{
	long size = (long)(offsetof(struct group_reading, values) + members * sizeof(uint64_t)),
	     got;

	group->count = 0;
	do {
		got = raw_syscall(__NR_read, fd, (long)group, size, 0, 0, 0);
	} while (got == -ECHILD);
	return got == size && group->count == members;
}

/* Adds what a counter has gained to the sum, unless that is NULL. */
static inline void readings_advance(struct perfgate_reading *latest, struct perfgate_reading now,
				    struct perfgate_reading *sum)
{
	if (sum) {
		sum->count += now.count - latest->count;
		sum->enabled_ns += now.enabled_ns - latest->enabled_ns;
		sum->running_ns += now.running_ns - latest->running_ns;
	}
	*latest = now;
}

#endif

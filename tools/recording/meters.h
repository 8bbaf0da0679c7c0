/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_METERS_H
#define TOOLS_RECORDING_METERS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

#include <perfgate.h>

/* One of perf stat's events. */
struct counter {
	int fd, leader; /* perf's own descriptors; the second is -1 for a group's leader */
	struct perf_event_attr attr;
	char *filter;
};

/* One copy of each counter, on a task. They run throughout, and gating is a matter of whose the gains are. */
struct meter {
	uint32_t serial, count;
	struct task *borrower; /* a thread that reads them itself, or NULL */
	struct thread *lent_to; /* its part of the arena */
	int fds[PERFGATE_MAX_COUNTERS];
	struct perfgate_reading latest[PERFGATE_MAX_COUNTERS];
};

/* Puts the counters in as few groups as can run, and tells the recorder. The list stays the caller's. */
void meters_plan(const struct counter *all, size_t count, bool keeps_rows);

size_t meters_count(void);

/* Whether a thread can read a meter that is not inherited with rdpmc. */
bool meters_are_mapped(void);

/* It counts from now or from the task's exec, and if inherited, all that it starts. Returns NULL, with errno. */
struct meter *meter_open(pid_t tid, bool from_exec, bool inherited);

/* Adds the gains since the latest reading to the sums, unless that is NULL. */
bool meter_read(struct meter *meter, struct perfgate_reading *sums);

/* -1 if there is no such group. */
int meter_group_fd(const struct meter *meter, size_t group);

void meter_close(struct meter *meter);

#endif

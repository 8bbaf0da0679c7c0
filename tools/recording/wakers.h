/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_WAKERS_H
#define TOOLS_RECORDING_WAKERS_H

#include "recording/cpu_log.h"
#include "recording/tasks.h"
#include "sift/label.h"

/* Who ended a wait, who had ended that one's wait, and so on. Times are the recorder's. */
struct waker_chain {
	size_t count;
	struct found_waker {
		struct perfgate_waker facts;
		struct path *path; /* NULL unless it is one of the program's threads */
	} wakers[PERFGATE_MAX_WAKERS];
};

/* In the order of time with the tasks' own events. */
void wakers_take(const struct cpu_event *event, uint64_t time_ns);

/* Whether the scheduler's tracepoints have been heard in this run. */
bool wakers_are_heard(void);

/* When the task was put in a run queue during its present wait, or 0. */
uint64_t wakers_woken_ns(const struct task *task);

/* The task gets a CPU now, after a wait with those parts. Fills in a chain for each. */
void wakers_end_wait(const struct task *task, const uint64_t parts_ns[PERFGATE_NR_WAITS],
		     struct waker_chain chains[PERFGATE_NR_WAITS]);

/* Adds the chain to the label of its wait. That part lasts until the next call. */
void wakers_label(struct sift_label *label, const struct waker_chain *chain);

/* Frees what is kept for tasks that have been forgotten. */
void wakers_forget(void);

#endif

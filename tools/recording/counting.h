/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_COUNTING_H
#define TOOLS_RECORDING_COUNTING_H

#include "recording/meters.h"
#include "recording/tasks.h"

/* A run's first task is about to exec. */
void counting_begin(struct task *first, const struct counter *counters, size_t count);

/* Before perfgate changes a task's path, or with NULL, any task's gate: takes back what was lent. */
void counting_recall(struct task *task);

/* After any change: gives each counter's gains so far to the row that it was counting for. */
void counting_review(void);

/* These come before the review: a task has been started, or has waited at a boundary. */
void counting_note_birth(struct task *task);
void counting_note_boundary(struct task *task);

/* At each tick of the supervisor. */
void counting_tick(void);

/* The task waits, and may read its counters itself from now on if no other depends on it. */
void counting_lend(struct task *task);

/* For a thread that has been lent them. -1 if there is none. */
int counting_lent_fd(const struct task *task, size_t index, bool of_group);

/* The task has waited at the first call that its runtime makes, so it has run none of the program. */
void counting_note_first_call(struct task *task);

/* The task has left the recorder for good, by an exec. */
void counting_note_exec(struct task *task);

/* Before the task is taken for dead. */
void counting_end_task(struct task *task);

/* Brings the sums up to now. With end, counting stops. */
void counting_settle(bool end);

/* The least time that a reading has taken. */
uint64_t counting_read_ns(void);

#endif

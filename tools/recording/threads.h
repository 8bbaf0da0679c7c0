/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_THREADS_H
#define TOOLS_RECORDING_THREADS_H

#include "recorder/span.h"
#include "recording/tasks.h"

/* The task has taken this part of the arena. */
void threads_bind(struct task *task, struct thread *thread);

/* Gives a thread that has just been bound, and waits, the levels that it inherits. */
void threads_seed(struct task *task);

/* For a task whose markers are prctls: perfgate keeps its part of the arena. False if that is full. */
bool threads_make_remote(struct task *task);

/* A child process can pop what its maker had pushed. */
void threads_inherit(struct task *child, const struct task *maker);

/* Passes a boundary for a task that waits. */
void threads_pass(struct task *task, const struct mark *mark, uint64_t time_ns);

/* Tells each thread what prctls have made of its gate. */
void threads_note_gates(void);

/* The task has exited, so a thread with its id and its stack is another. */
void threads_end(struct task *task);

/* Frees what was kept for tasks that had exited by then. */
void threads_forget(uint64_t time_ns);

#endif

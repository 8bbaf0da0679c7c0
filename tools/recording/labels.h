/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_LABELS_H
#define TOOLS_RECORDING_LABELS_H

#include "recording/tasks.h"
#include "recording/wakers.h"
#include "sift/sift.h"

/* Opens the profile that perf's stream is sifted into. */
struct sift *labels_open(const struct sift_options *options);

/* Samples from before this time are the launcher's. */
void labels_note_start(void);

/* The task has ended a wait, whose wakers may be NULL, or a call of (unnamed). */
void labels_add_wait(struct task *task, const struct wait *wait, unsigned int kind,
		     const struct waker_chain *wakers);
void labels_add_unnamed_call(struct task *task, const struct log_entry *call);

/* No sample from before this time is to come. Writes the calls that ended by then, and frees the logs. */
void labels_pass(uint64_t time_ns);

#endif

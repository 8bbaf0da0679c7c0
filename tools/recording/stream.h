/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_STREAM_H
#define TOOLS_RECORDING_STREAM_H

#include "sift/sift.h"

/* The descriptors that perf record is given. */
struct stream_ends {
	int output, orders, answers;
};

struct stream_ends stream_open(const struct sift_options *options);

/* Once perf has its own. Returns those to wait on for samples and for answers. */
void stream_start(int fds[2]);

/* Sifts what perf has written. Returns false at its end. */
bool stream_read(void);

/* Has perf write what it has. Once it has answered, all that is older is forgotten. */
void stream_ask(void);
bool stream_hear_answer(void);

/* Whether the profile takes no more. perf then stops as it does at its own --max-size. */
bool stream_is_full(void);
void stream_stop_perf(void);

void stream_switch_file(void);

/* Once perf has ended. Returns false if the profile lacks something. */
bool stream_close(struct sift_totals *totals);

#endif

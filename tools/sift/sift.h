/* SPDX-License-Identifier: MIT */
/*
 * Turns the stream of perf record -o - into the perf.data that the module would have left: only the
 * gated samples, each with its label. Times are those of CLOCK_MONOTONIC.
 */
#ifndef TOOLS_SIFT_SIFT_H
#define TOOLS_SIFT_SIFT_H

#include "sift/label.h"
#include "sift/options.h"

struct sift_totals {
	uint64_t kept, dropped, lost; /* perf's samples */
	bool begun; /* a file was */
};

/* False drops the sample. Samples come in the stream's order, which need not be that of time. */
typedef bool sift_judge(const struct sift_sample *sample, struct sift_label *label);

/* Touches no file until perf has sent its header, so a perf that fails leaves the older profile. */
struct sift *sift_open(const struct sift_options *options, sift_judge *judge);

/* Takes any split of the stream. False once the output is full or cannot be written: stop perf. */
bool sift_feed(struct sift *sift, const void *bytes, size_t size);

/*
 * Adds the record of a call, whose call.kind is PERFGATE_CALL_END, or of a wait, whose kind is
 * PERFGATE_CALL_WAIT plus a PERFGATE_WAIT_*. call.duration_ns has the length of either.
 */
void sift_add(struct sift *sift, uint32_t pid, uint32_t tid, uint64_t time_ns,
	      const struct sift_label *label);

/* No later record or sift_add() is older than this. Leaves the file whole, should all be killed. */
void sift_pass(struct sift *sift, uint64_t time_ns);

/* Begins the next file of --switch-output. This one ends once it has all that its samples need. */
void sift_switch(struct sift *sift);

/* Frees it. False, having said why, if the file lacks something. */
bool sift_close(struct sift *sift, struct sift_totals *totals);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_SAMPLES_H
#define TOOLS_REPORT_SAMPLES_H

#include <stdbool.h>
#include <stdint.h>

#include <perfgate.h>

#include "util/words.h"

/* One sample of a perf.data. It lasts until the next is read. */
struct sample {
	const char *event;
	uint64_t period;
	bool labelled;
	unsigned int flags; /* PERFGATE_LABEL_* */
	struct perfgate_call call; /* with PERFGATE_LABEL_TIMED; otherwise zero */
	struct words path;
	struct words functions; /* the innermost first; there is at least one */
	struct words files; /* of each function */
	size_t in_kernel; /* how many of the first are the kernel's */
};

/* Such a record is no sample of the program. */
static inline bool sample_is_call(const struct sample *sample)
{
	return sample->call.kind == PERFGATE_CALL_END;
}

static inline bool sample_is_wait(const struct sample *sample)
{
	return sample->call.kind - PERFGATE_CALL_WAIT < PERFGATE_NR_WAITS;
}

struct sample_source {
	const char *path;
	bool force; /* read a file that belongs to someone else */
	bool call_chains;
};

/* The second starts perf on the file. A process reads one at a time. All of these exit on failure. */
void samples_check_file(const struct sample_source *source);
void samples_open(const struct sample_source *source);

/* Returns NULL after the last, once perf has ended well. */
const struct sample *samples_next(void);

/* How many records found the ring buffer full, so far. */
uint64_t samples_lost(void);

#endif

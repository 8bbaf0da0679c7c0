/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_LABEL_H
#define TOOLS_SIFT_LABEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <perfgate.h>

struct sift_sample {
	uint32_t pid, tid;
	uint64_t time_ns, ip;
	uint64_t user_ip; /* the innermost user address that is known, or 0 */
	uint64_t period;
};

struct sift_label {
	const char *names; /* each with its NUL */
	size_t names_size;
	uint8_t flags; /* PERFGATE_LABEL_*, without TIMED */
	struct perfgate_call call; /* used if timed */
	struct perfgate_span_call span; /* these two as the flags say, and only if timed */
	struct perfgate_note note;
	const char *wakers; /* with PERFGATE_LABEL_WAKERS, in place of the record's own raw data */
	size_t wakers_size;
	bool wants_wakeup; /* the first of those is to have a record with its stack */
	bool is_ours; /* the sample is from before the program, so it does not count as dropped */
};

#endif

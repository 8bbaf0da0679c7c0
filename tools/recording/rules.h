/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_RULES_H
#define TOOLS_RECORDING_RULES_H

#include <stdbool.h>
#include <stdint.h>

#include "util/words.h"

/* What a run without the module is to do. */
struct rules {
	uint32_t scope, start, flags; /* as the module has them */
	struct words selected;
	bool counts; /* for perf stat; otherwise perf samples */
	bool keeps_rows, per_thread;
	bool labels, records_calls, records_waits; /* in the profile */
	bool finds_wakers; /* if it may */
};

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_FINDINGS_H
#define TOOLS_RECORDING_FINDINGS_H

#include <stdbool.h>

/* What only a run without the module can meet. */
struct findings {
	bool lost_tasks, unreachable;
	bool has_listener;
	int listener_error;
	const char *why_no_counts;
};

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TOP_WATCH_H
#define TOOLS_TOP_WATCH_H

#include "run/backend.h"
#include "top/tree.h"

struct watch {
	const struct backend *backend;
	struct result *result;
	const char *title;
	enum top_column order;
	long interval_ms;
	long count; /* of intervals, after which top quits; 0 for no limit */
	int output; /* from held_output_open(); -1 if there is no screen */
};

/* While perfgate has no other thread. It takes the terminal, if there is to be a screen. */
void watch_prepare(const struct watch *watch);

void watch_start(void);

/* Gives the terminal back. Returns false if the intervals could not be written. */
bool watch_stop(void);

#endif

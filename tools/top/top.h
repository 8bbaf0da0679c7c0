/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TOP_TOP_H
#define TOOLS_TOP_TOP_H

#include "top/tree.h"

struct top_options {
	struct words gate; /* as perfgate stat takes them */
	const char *pids; /* NULL if there is a program */
	char **program;
	enum top_column order;
	long interval_ms, count;
};

/* Returns an exit status, or dies of the signal that killed the program. */
int top_run(const struct top_options *options);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_ROUNDS_H
#define TOOLS_DIFF_ROUNDS_H

#include "diff/comparison.h"

/* How perfgate compare makes its runs. The commands are the paths of the two sides. */
struct rounds {
	struct words gate_options, events;
	const char *keep; /* the folder for the runs, or NULL */
	double most_seconds;
	bool wants_stacks; /* whatever the verdict */
};

/* Runs the two commands until there is a verdict, and finds its causes. Exits if a command fails. */
void rounds_run(const struct rounds *rounds, struct comparison *comparison);

#endif

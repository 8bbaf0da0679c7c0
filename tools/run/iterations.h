/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_ITERATIONS_H
#define TOOLS_RUN_ITERATIONS_H

#include "rows/rows.h"

/* Follows figures_end_run(), so that the spreads are those of iterations. */
void iterations_end_run(struct rows *rows);

/*
 * Follows figures_work_out() for the whole session: the calls of a benchmark's row become its
 * iterations. Returns the name of one that had to stay as it was, or NULL.
 */
const char *iterations_replace_calls(struct rows *rows);

#endif

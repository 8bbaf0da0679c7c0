/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_ROW_OUTPUT_H
#define TOOLS_RUN_ROW_OUTPUT_H

#include "run/backend.h"

/* Before the profiler's process exists. It may add to the command. */
void row_output_prepare(struct plan *plan);

/* Once it does, and while perfgate's signals are blocked. */
void row_output_start(const struct plan *plan, const struct backend *backend,
		      struct result *result);

/* Once it has ended: takes the last reading, and prints or stores it. Returns false if that failed. */
bool row_output_finish(const struct plan *plan, const struct backend *backend,
		       struct result *result);

#endif

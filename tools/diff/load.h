/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_LOAD_H
#define TOOLS_DIFF_LOAD_H

#include "diff/side.h"

/* All exit on failure. */

/* Adds the runs at the side's path: a report, a perf.data or a folder of either. */
void side_read(struct side *side);

/* The same, for a new side that needs no other settings. */
void side_load(struct side *side, const char *path, bool force);

/* Adds one run. name stands for it in its warnings. */
void side_add_file(struct side *side, const char *path, const char *name);

#endif

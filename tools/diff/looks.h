/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_LOOKS_H
#define TOOLS_DIFF_LOOKS_H

#include "diff/comparison.h"

/*
 * Judges the runs so far, if this is one of the looks that were planned, and returns whether that has
 * settled the comparison. The last look always has.
 */
bool look_at_runs(struct comparison *comparison, bool is_last);

#endif

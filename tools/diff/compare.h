/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_COMPARE_H
#define TOOLS_DIFF_COMPARE_H

#include "diff/comparison.h"

/*
 * Replaces the outcome, which lasts until a side gains a run. share is the part of RISK that this look
 * at the runs may spend. Exits if a metric or region is in neither side.
 */
void compare(struct comparison *comparison, double share);
void comparison_free(struct comparison *comparison);

#endif

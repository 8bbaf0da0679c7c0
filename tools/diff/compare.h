/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_COMPARE_H
#define TOOLS_DIFF_COMPARE_H

#include "diff/comparison.h"

/* Makes the result, once the sides are loaded. Exits if a metric or region is in neither. Returns the exit status. */
int compare(struct comparison *comparison);

#endif

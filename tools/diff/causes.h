/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_CAUSES_H
#define TOOLS_DIFF_CAUSES_H

#include "diff/comparison.h"

/*
 * Gives each region that has changed the functions and waits that explain it. Returns whether they
 * account for most of every regression.
 */
bool causes_find(struct comparison *comparison);
void causes_free(struct region *region);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_CAUSES_H
#define TOOLS_DIFF_CAUSES_H

#include "diff/comparison.h"

/* What accounts for most of a regression, from the worst to the best. */
enum explanation {
	UNEXPLAINED,
	ONLY_A_WAIT, /* which may be for threads that have more to do */
	EXPLAINED,
};

/* Gives each region that has changed the functions and waits behind that. Returns the worst of any regression. */
enum explanation causes_find(struct comparison *comparison);
void causes_free(struct region *region);

#endif

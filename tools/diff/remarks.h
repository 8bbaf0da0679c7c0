/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_REMARKS_H
#define TOOLS_DIFF_REMARKS_H

#include "diff/comparison.h"

enum obstacle {
	NO_OBSTACLE,
	INCOMPLETE, /* something could not be compared, so there can be no pass */
	SPOILED, /* the numbers may be wrong, so there can be no verdict */
};

/* Adds "obstacles" and "notes" to a result that has its regions. Returns the worst obstacle. */
enum obstacle remarks_add(struct comparison *comparison);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_JUDGE_H
#define TOOLS_DIFF_JUDGE_H

#include "diff/comparison.h"

/* Fills in the changes of an outcome that has its metrics and regions, and what follows from them. */
void judge_regions(struct comparison *comparison, double risk);

/* Whether a change stands in the way of a pass, because the runs cannot tell. */
bool change_is_in_doubt(const struct comparison *comparison, const struct region *region,
			const struct metric *metric);

#endif

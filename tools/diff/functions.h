/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_FUNCTIONS_H
#define TOOLS_DIFF_FUNCTIONS_H

#include "diff/comparison.h"

/* A function of both builds, in a region and those inside it. Amounts are for each call, or each run. */
struct function {
	char *name;
	const char *file;
	double amounts[NR_AGES];
	double variance; /* of their difference */
	struct spot *lines[NR_AGES];
	double *by_run[NR_AGES];
};

/* The sampled event that tells of functions, or NULL. */
const char *functions_event(const struct comparison *comparison);

/* Whether a side names the function of every sample. */
bool functions_are_listed(const struct side *side, const char *event);

/* Returns an array of util/containers.h. */
struct function *functions_match(const struct comparison *comparison, const struct region *region,
				 const char *event);
void functions_free_matched(struct function *functions);

/* What a function goes by in any build. The caller frees it. */
char *function_comparable_name(const char *signature);

#endif

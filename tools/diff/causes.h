/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_CAUSES_H
#define TOOLS_DIFF_CAUSES_H

#include "diff/comparison.h"

/* The sampled event that tells of functions, or NULL. */
const char *causes_event(const struct comparison *comparison);

/* The functions and waits that explain most of the change in a region of the result. */
json_t *causes_json(const struct comparison *comparison, size_t index);

/* The share of a side's samples whose functions are not listed, or have no name. */
double causes_unlisted(const struct side *side, const char *event);
double causes_unnamed(const struct side *side, const char *event);

#endif

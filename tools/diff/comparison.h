/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_COMPARISON_H
#define TOOLS_DIFF_COMPARISON_H

#include "diff/side.h"
#include "util/words.h"

/* A difference is certain beyond so many standard deviations of the samples' noise. */
#define SAMPLING_DEVIATIONS 2.5

enum age {
	OLD,
	NEW,
	NR_AGES,
};

/* Two sides, and what was asked about them. */
struct comparison {
	struct side sides[NR_AGES];
	bool guards; /* --fail-above was given */
	double limit; /* as a share of the old value */
	struct words metrics, regions; /* those that are judged; no region means all */
	struct words allowed; /* ids of obstacles */

	bool per_call;
	json_t *result; /* the JSON, from which the other forms are printed */
};

/* These take regions of the result. */
static inline json_t *region_metric(const json_t *region, const char *metric)
{
	return json_object_get(json_object_get(region, "metrics"), metric);
}

static inline bool region_is_judged(const json_t *region)
{
	return json_is_true(json_object_get(region, "judged"));
}

static inline size_t region_depth(const json_t *region)
{
	return json_array_size(json_object_get(region, "path"));
}

/* The index after the last region that is inside this one. */
static inline size_t regions_end(const json_t *regions, size_t index)
{
	size_t depth = region_depth(json_array_get(regions, index));

	do
		index++;
	while (region_depth(json_array_get(regions, index)) > depth);
	return index;
}

static inline const char *age_name(enum age age)
{
	return age == OLD ? "old" : "new";
}

#endif

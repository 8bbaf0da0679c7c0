// SPDX-License-Identifier: MIT
/* LIKWID's markers, by preloading. Each call goes on to LIKWID, outside the region. */
#include "ranges.h"

typedef int (*marker_function)(const char *tag);

struct marker {
	_Atomic marker_function chosen; /* the original, once the family is known to be wanted */
	struct original original;
};

static struct marker start = { .original.symbol = "likwid_markerStartRegion" };
static struct marker stop = { .original.symbol = "likwid_markerStopRegion" };

static __attribute__((noinline, cold)) int call_slowly(struct marker *marker, marker_function ours,
						       const char *tag)
{
	marker_function original = binding_original(&marker->original);

	if (!binding_is_chosen(FAMILY_LIKWID))
		return original(tag);
	marker->chosen = original;
	return ours(tag);
}

static int start_region(const char *tag)
{
	marker_function original = start.chosen;
	int result;

	if (!original)
		return call_slowly(&start, start_region, tag);
	result = original(tag);
	range_begin_copy(&start, tag);
	return result;
}

static int stop_region(const char *tag)
{
	if (!stop.chosen)
		return call_slowly(&stop, stop_region, tag);
	range_end_named(&start, tag);
	return stop.chosen(tag);
}

/* By their exported names they could call another tool's, which has called them. */
EXPORT __attribute__((alias("start_region"))) typeof(start_region) likwid_markerStartRegion;
EXPORT __attribute__((alias("stop_region"))) typeof(stop_region) likwid_markerStopRegion;

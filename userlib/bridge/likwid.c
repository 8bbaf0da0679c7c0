// SPDX-License-Identifier: MIT
/* LIKWID's markers, by preloading. Each call goes on to LIKWID, outside the region. */
#include "ranges.h"

typedef int marker_function(const char *tag);

static char regions;

EXPORT int likwid_markerStartRegion(const char *tag)
{
	static struct original start = { .symbol = "likwid_markerStartRegion" };
	int result = ((marker_function *)binding_original(&start))(tag);

	if (binding_is_chosen(FAMILY_LIKWID))
		range_begin_copy(&regions, tag);
	return result;
}

EXPORT int likwid_markerStopRegion(const char *tag)
{
	static struct original stop = { .symbol = "likwid_markerStopRegion" };

	if (binding_is_chosen(FAMILY_LIKWID))
		range_end_named(&regions, tag);
	return ((marker_function *)binding_original(&stop))(tag);
}

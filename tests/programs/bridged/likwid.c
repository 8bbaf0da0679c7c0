// SPDX-License-Identifier: MIT
/* The way v prints what LIKWID returns. As a plug-in, this has LIKWID to itself. */
#define LIKWID_PERFMON
#include <likwid.h>

#include "driver.h"

static void begin(char way, const char *name)
{
	int result = likwid_markerStartRegion(name);

	if (way == 'v')
		printf("%d\n", result);
}

static void end(char way, const char *name)
{
	int result = likwid_markerStopRegion(name);

	if (way == 'v')
		printf("%d\n", result);
}

int main(int argc, char **argv)
{
	(void)argc;
	return take_steps(argv + 1);
}

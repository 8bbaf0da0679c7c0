// SPDX-License-Identifier: MIT
/*
 * openmp_styles STYLE...: a team of four does a round in each style, of 4,000 marks in regions.
 *
 *   each     every member brackets its own share, between stretches of other work
 *   dynamic  the same, with many small shares that go to whoever is free
 *   outer    the first member brackets the whole team's work
 */
#include <string.h>

#include <perfgate/region.h>

#include "work.h"

static void share(long marks)
{
	make_marks(marks);
	perfgate_region_open();
	make_marks(marks);
	perfgate_region_close();
	make_marks(marks);
}

/* Until its first call a member follows the first, whose regions would take in its other work. */
static void leave_team(void)
{
#pragma omp parallel num_threads(4)
	perfgate_region_close();
}

static void round_of(const char *style)
{
	if (!strcmp(style, "each")) {
		leave_team();
#pragma omp parallel num_threads(4)
		share(1000);
	} else if (!strcmp(style, "dynamic")) {
		leave_team();
#pragma omp parallel num_threads(4)
		{
			share(100);
#pragma omp for schedule(dynamic)
			for (int i = 0; i < 36; i++)
				share(100);
		}
	} else {
		perfgate_region_open();
#pragma omp parallel num_threads(4)
		make_marks(1000);
		perfgate_region_close();
	}
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		round_of(argv[i]);
	return 0;
}

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_STATISTICS_H
#define TOOLS_DIFF_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

#define MOST_RUNS 1000

/* One value from each run that has it. */
struct values {
	double list[MOST_RUNS]; /* in rising order */
	double by_run[MOST_RUNS];
	size_t count;
};

void values_add(struct values *values, double value);

/* NAN if there are none. */
double values_median(const struct values *values);

/* Mann and Whitney's test: how often chance alone would set the two so far apart, in either direction. */
double chance_of_difference(const struct values *a, const struct values *b);

#endif

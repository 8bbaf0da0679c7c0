// SPDX-License-Identifier: MIT
/*
 * verdicts NOISE REGIONS RISE LIMIT RUNS: judges 200 comparisons of made-up runs with the command's own
 * code. RISE and LIMIT are percentages, and the first region has the rise. Prints how many had each
 * status: on one line as diff gives them from ten runs a side, and on the next as compare does, which
 * looks early and has time for RUNS.
 */
#include <math.h>

#include "diff/compare.h"
#include "diff/looks.h"

#define COMPARISONS 200
#define DIFF_RUNS 10
#define CALLS 100

static const char *noise;

static double normal(void)
{
	return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

/* What all regions of a run share. The machine drifts by half a percent from each run to the next. */
static double pace_of_run(size_t earlier_runs)
{
	if (equal(noise, "bimodal"))
		return drand48() < 0.3 ? 1.8 : 1;
	return equal(noise, "drifting") ? pow(1.005, (double)earlier_runs) : 1;
}

/* The heavy tail is Cauchy's, which has no mean. */
static double luck(void)
{
	return equal(noise, "heavy-tailed") ? 1 + 0.02 * fabs(normal() / normal()) :
					      1 + 0.03 * normal();
}

static void add_run(struct side *side, int regions, double rise, double pace)
{
	arrput(side->runs, ((struct side_run){ .selection = "", .repeats = 1 }));
	for (int region = 0; region < regions; region++) {
		double call = 1e6 * pace * (region ? 1 : 1 + rise), time;
		struct reading *reading;
		char name[16];

		snprintf(name, sizeof(name), "%d", region);
		reading = side_reading(side, &(struct words){ (char *[]){ name, NULL }, 1 });
		side_add(side, reading, (struct measure){ "calls", .value = CALLS });
		side_add(side, reading, (struct measure){ "min", .value = 0.9 * call * luck() });
		time = CALLS * call * luck();
		side_add_times(side, reading, (struct measure){ "time", .value = time },
			       (struct time_parts){ .running = time });
	}
}

int main(int argc, char **argv)
{
	int by_diff[3] = { 0 }, by_compare[3] = { 0 };

	if (argc != 6)
		return 2;
	noise = argv[1];
	for (int seed = 0; seed < COMPARISONS; seed++) {
		struct comparison comparison = { .guards = true, .limit = atof(argv[4]) / 100 };
		bool settled = false;

		srand48(seed);
		for (size_t runs = 1; runs <= DIFF_RUNS || !settled; runs++) {
			int first = drand48() < 0.5;

			for (int turn = 0; turn < NR_AGES; turn++)
				add_run(&comparison.sides[first ^ turn], atoi(argv[2]),
					(first ^ turn) == NEW ? atof(argv[3]) / 100 : 0,
					pace_of_run(2 * runs + turn));
			if (!settled && look_at_runs(&comparison, runs == (size_t)atoi(argv[5]))) {
				by_compare[comparison.outcome.status]++;
				settled = true;
			}
			if (runs == DIFF_RUNS) {
				compare(&comparison, 1);
				by_diff[comparison.outcome.status]++;
			}
		}
		comparison_free(&comparison);
	}
	printf("%d %d %d\n", by_diff[0], by_diff[1], by_diff[2]);
	printf("%d %d %d\n", by_compare[0], by_compare[1], by_compare[2]);
	return 0;
}

// SPDX-License-Identifier: MIT
/* Medians, and the rank-sum test. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diff/statistics.h"
#include "util/util.h"

/* With more values than this in all, their rank sum is taken to be normal. */
#define MOST_EXACT 50

/* Ranks are doubled, so that the mean rank of equal values is whole. */
struct ranking {
	size_t count, chosen; /* all the values, and those of the first side */
	size_t ranks[2 * MOST_RUNS];
};

void values_add(struct values *values, double value)
{
	size_t at = values->count++;

	values->by_run[at] = value;
	for (; at && values->list[at - 1] > value; at--)
		values->list[at] = values->list[at - 1];
	values->list[at] = value;
}

double values_median(const struct values *values)
{
	size_t count = values->count;

	return count ? (values->list[(count - 1) / 2] + values->list[count / 2]) / 2 : NAN;
}

/* Returns the sum of the first side's ranks. */
static size_t rank(struct ranking *ranking, const struct values *a, const struct values *b)
{
	size_t in_a = 0, in_b = 0, sum = 0;

	ranking->count = a->count + b->count;
	ranking->chosen = a->count;
	while (in_a + in_b < ranking->count) {
		double value = fmin(in_a < a->count ? a->list[in_a] : INFINITY,
				    in_b < b->count ? b->list[in_b] : INFINITY);
		size_t first = in_a + in_b, from_a = 0;

		for (; in_a < a->count && a->list[in_a] == value; in_a++)
			from_a++;
		while (in_b < b->count && b->list[in_b] == value)
			in_b++;
		for (size_t i = first; i < in_a + in_b; i++)
			ranking->ranks[i] = first + in_a + in_b + 1;
		sum += from_a * ranking->ranks[first];
	}
	return sum;
}

/* In how many ways each sum comes about. Values without ties all have the same ranks, so the last is kept. */
static const double *count_ways(const struct ranking *ranking, size_t sums)
{
	static struct ranking last;
	static double *ways;

	if (last.count != ranking->count || last.chosen != ranking->chosen ||
	    memcmp(last.ranks, ranking->ranks, ranking->count * sizeof(*last.ranks)) != 0) {
		last = *ranking;
		free(ways);
		ways = allocated(calloc((ranking->chosen + 1) * sums, sizeof(*ways)));
		ways[0] = 1;
		for (const size_t *rank = last.ranks; rank < last.ranks + last.count; rank++) {
			for (size_t taken = last.chosen; taken; taken--) {
				for (size_t sum = *rank; sum < sums; sum++)
					ways[taken * sums + sum] +=
						ways[(taken - 1) * sums + sum - *rank];
			}
		}
	}
	return ways + ranking->chosen * sums;
}

static double exact_chance(const struct ranking *ranking, size_t seen)
{
	size_t sums = 2 * ranking->count * ranking->chosen + 1;
	const double *ways = count_ways(ranking, sums);
	double below = 0, above = 0;

	for (size_t sum = 0; sum < sums; sum++) {
		below += sum <= seen ? ways[sum] : 0;
		above += sum >= seen ? ways[sum] : 0;
	}
	return 2 * fmin(below, above) / (below + above - ways[seen]);
}

static double normal_chance(const struct ranking *ranking, size_t seen)
{
	double all = (double)ranking->count, chosen = (double)ranking->chosen, squares = 0;

	for (size_t i = 0; i < ranking->count; i++)
		squares += pow((double)ranking->ranks[i] - (all + 1), 2);
	return erfc((fabs((double)seen - chosen * (all + 1)) - 1) /
		    sqrt(2 * squares * chosen * (all - chosen) / (all * (all - 1))));
}

double chance_of_difference(const struct values *a, const struct values *b)
{
	static struct ranking ranking;
	size_t seen = rank(&ranking, a, b);

	if (ranking.ranks[0] == ranking.ranks[ranking.count - 1])
		return 1;
	return fmin(1, ranking.count <= MOST_EXACT ? exact_chance(&ranking, seen) :
						     normal_chance(&ranking, seen));
}

// SPDX-License-Identifier: MIT
/* Confidence bounds on a change: order statistics of the ratios of every new value to every old one. */
#include <math.h>

#include "diff/intervals.h"
#include "util/util.h"

/* With more pairs than this, Mann and Whitney's U is taken to be normal, which errs on the safe side. */
#define MOST_EXACT 2500
/* The most extreme pair bounds too little to be worth half of the risk. */
#define LEAST_PAIR_RANK 2

static double ratio(double new, double old)
{
	return new == old ? 1 : new / old;
}

/* The counts of U's values are the coefficients of a Gaussian binomial. */
static size_t exact_rank(size_t fewer, size_t more, double risk)
{
	double ways[MOST_EXACT / 2 + 1] = { 1 }, all = 1, sum = 0;
	size_t half = fewer * more / 2, rank = 0;

	for (size_t i = 1; i <= fewer; i++) {
		for (size_t u = half; u >= more + i; u--)
			ways[u] -= ways[u - more - i];
		for (size_t u = i; u <= half; u++)
			ways[u] += ways[u - i];
		all *= (double)(more + i) / (double)i;
	}
	while (rank < half && (sum += ways[rank]) <= risk * all * (1 + 1e-9))
		rank++;
	return rank;
}

static size_t normal_rank(size_t old, size_t new, double risk)
{
	double pairs = (double)(old * new), scale = sqrt(pairs * (double)(old + new + 1) / 6);
	size_t fits = 0, too_many = old * new / 2;

	while (fits + 1 < too_many) {
		size_t rank = (fits + too_many) / 2;

		*(erfc((pairs / 2 - (double)rank + 0.5) / scale) / 2 <= risk ? &fits : &too_many) =
			rank;
	}
	return fits;
}

/* The ratio of this rank, from either end and from 1, is the bound. 0 if there is none. */
static size_t rank_of_bound(size_t old, size_t new, double risk)
{
	/* Region after region asks for the same few. */
	static struct {
		size_t old, new, rank;
		double risk;
	} known[8];
	static size_t next;
	size_t rank;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (known[i].old == old && known[i].risk == risk && known[i].new == new)
			return known[i].rank;
	}
	rank = old * new > MOST_EXACT ? normal_rank(old, new, risk) :
	       old < new	      ? exact_rank(old, new, risk) :
					exact_rank(new, old, risk);
	known[next++ % ARRAY_SIZE(known)] = (__typeof__(*known)){ old, new, rank, risk };
	return rank;
}

/* The same among the ratios of pairs, by the sign test. */
static size_t rank_among_pairs(size_t pairs, double risk)
{
	double chance = ldexp(1, -(int)pairs), sum = 0;
	size_t rank = 0;

	for (; (sum += chance) <= risk; rank++)
		chance *= (double)(pairs - rank) / (double)(rank + 1);
	return rank;
}

/* Bisects without listing the ratios, of which there can be a million. */
static double ratio_of_rank(const struct values *old, const struct values *new, size_t rank)
{
	double low = ratio(new->list[0], old->list[old->count - 1]);
	double high = ratio(new->list[new->count - 1], old->list[0]);

	while (low < high) {
		double pivot = isinf(high) ? 2 * low + 1 : low / 2 + high / 2;
		double below = low, above = high;
		size_t count = 0, taken = 0;

		pivot = pivot < high ? pivot : low;
		for (const double *value = old->list; value < old->list + old->count; value++) {
			while (taken < new->count && ratio(new->list[taken], *value) <= pivot)
				taken++;
			count += taken;
			if (taken && ratio(new->list[taken - 1], *value) > below)
				below = ratio(new->list[taken - 1], *value);
			if (taken < new->count && ratio(new->list[taken], *value) < above)
				above = ratio(new->list[taken], *value);
		}
		if (count >= rank)
			high = below;
		else
			low = above;
	}
	return low;
}

double change_estimate(const struct values *old, const struct values *new)
{
	size_t pairs = old->count * new->count;
	double one = ratio_of_rank(old, new, (pairs + 1) / 2);

	return (pairs % 2 ? one : (one + ratio_of_rank(old, new, pairs / 2 + 1)) / 2) - 1;
}

static double bound_of_all(const struct values *old, const struct values *new, double risk,
			   bool upper)
{
	size_t rank = rank_of_bound(old->count, new->count, risk);

	if (!rank)
		return upper ? INFINITY : 0;
	return ratio_of_rank(old, new, upper ? old->count * new->count + 1 - rank : rank);
}

/*
 * Runs that were made in turn share the machine's drift, which the ratios of pairs leave out. Where
 * there are enough of those, each way gets half of the risk, and the tighter bound holds.
 */
static double bound(const struct values *old, const struct values *new, double risk, bool upper)
{
	size_t rank = old->count == new->count ? rank_among_pairs(old->count, risk / 2) : 0;
	static struct values pairs;

	if (rank < LEAST_PAIR_RANK)
		return bound_of_all(old, new, risk, upper);
	pairs.count = 0;
	for (size_t i = 0; i < old->count; i++)
		values_add(&pairs, ratio(new->by_run[i], old->by_run[i]));
	if (upper)
		return fmin(bound_of_all(old, new, risk / 2, true), pairs.list[pairs.count - rank]);
	return fmax(bound_of_all(old, new, risk / 2, false), pairs.list[rank - 1]);
}

double change_at_least(const struct values *old, const struct values *new, double risk)
{
	return bound(old, new, risk, false) - 1;
}

double change_at_most(const struct values *old, const struct values *new, double risk)
{
	return bound(old, new, risk, true) - 1;
}

bool runs_give_bound(size_t old, size_t new, double risk)
{
	return rank_of_bound(old, new, risk);
}

size_t runs_for_bound(double risk)
{
	size_t runs = 2;

	while (!runs_give_bound(runs, runs, risk))
		runs++;
	return runs;
}

// SPDX-License-Identifier: MIT
/*
 * Where the slow calls begin. A sample's interrupt lengthens its call, so a threshold just above many
 * calls divides the sampled from the unsampled. What an interrupt costs is unknown and varies, but the
 * effect shows: the calls above such a threshold have more than their share of the samples.
 */
#include <math.h>

#include "report/slow_threshold.h"
#include "rows/figures.h"

/* More than elsewhere, since the worst of many ranges of buckets is taken. */
#define DEVIATIONS_OF_EXCESS 3
/* As a share of the slow calls' samples, and of their extra time. */
#define MOST_BIAS 0.05
/* An interrupt takes a few microseconds, and some tens in a virtual machine. */
#define LONGEST_INTERRUPT_NS 50e3

struct bias {
	double periods;
	bool beyond_noise;
};

size_t threshold_of_share(const struct study *study, double share)
{
	uint64_t all = 0, slow = 0;
	size_t first = PERFGATE_BUCKETS - 1;

	for (size_t i = 0; i < PERFGATE_BUCKETS; i++)
		all += study->buckets[i].calls;
	for (size_t i = PERFGATE_BUCKETS; i--;) {
		uint64_t calls = study->buckets[i].calls;

		if (slow && (double)(slow + calls) > ceil(share * (double)all - 1e-9))
			break;
		slow += calls;
		first = calls ? i : first;
	}
	return first;
}

/* The most by which the buckets from the threshold on have more periods than that rate gives them. */
static struct bias excess_above(const struct study *study, size_t threshold, size_t last,
				double periods_per_ns)
{
	double period = study->own_periods / (double)study->own_samples;
	double excess = 0, variance = 0;
	struct bias bias = { 0 };

	for (size_t i = threshold; i <= last; i++) {
		const struct bucket *bucket = &study->buckets[i];
		double due = bucket_time(study, i) * periods_per_ns;

		/* Samples come at even intervals, so chance gives no call more than one too many. */
		excess += fmin(bucket->own_periods - due, (double)bucket->sampled * period);
		variance += fmin(due, (double)bucket->calls * period / 2) * period;
		bias.periods = fmax(bias.periods, excess);
		bias.beyond_noise |= excess - period > DEVIATIONS_OF_EXCESS * sqrt(variance);
	}
	return bias;
}

static double lack_below(const struct study *study, size_t threshold, size_t first,
			 double periods_per_ns)
{
	double lack = 0, most = 0;

	for (size_t i = threshold; i-- > first;) {
		lack += bucket_time(study, i) * periods_per_ns - study->buckets[i].own_periods;
		most = fmax(most, lack);
	}
	return most;
}

/* The shortest call with a sample holds a whole interrupt. Others may take twice as long. */
static double longest_interrupt(const struct study *study)
{
	size_t i = 0;

	while (i < PERFGATE_BUCKETS - 1 && !study->buckets[i].own_periods)
		i++;
	return fmin(2 * bucket_middle(i), LONGEST_INTERRUPT_NS);
}

/* Samples can really be denser in slow calls, so this compares only calls that an interrupt parts. */
static struct bias bias_among_neighbours(const struct study *study, size_t threshold)
{
	double edge = (double)PERFGATE_BUCKET_START_NS(threshold), reach = longest_interrupt(study);
	size_t first = bucket_of_duration(edge - reach), last = bucket_of_duration(edge + reach);
	double periods = 0, time = 0, rate;
	struct bias bias;

	for (size_t i = first; i <= last; i++) {
		periods += study->buckets[i].own_periods;
		time += bucket_time(study, i);
	}
	rate = periods / fmax(time, 1);
	bias = excess_above(study, threshold, last, rate);
	bias.periods = fmin(bias.periods, lack_below(study, threshold, first, rate));
	return bias;
}

static struct bias bias_at(const struct study *study, size_t threshold)
{
	struct bias near, overfull = { 0 };

	/* With a period of 1, chance has no part in which calls are sampled. */
	if (study->own_periods <= (double)study->own_samples)
		return overfull;
	near = bias_among_neighbours(study, threshold);
	/* One thread's calls hold no more of a clock than their own time, however long an interrupt takes. */
	if (counter_is_clock(study->event) && !study->overlap_ns)
		overfull = excess_above(study, threshold, PERFGATE_BUCKETS - 1, 1);
	return (struct bias){ fmax(near.periods, overfull.periods),
			      near.beyond_noise || overfull.beyond_noise };
}

double threshold_bias_ns(const struct study *study, size_t threshold)
{
	return bias_at(study, threshold).periods * study_ns_per_period(study);
}

static bool is_biased(const struct study *study, size_t threshold)
{
	struct bias bias = bias_at(study, threshold);
	double periods = 0, calls[2] = { 0 }, time[2] = { 0 }, extra_ns;

	if (!bias.beyond_noise)
		return false;
	for (size_t i = 0; i < PERFGATE_BUCKETS; i++) {
		bool slow = i >= threshold;

		calls[slow] += (double)study->buckets[i].calls;
		time[slow] += bucket_time(study, i);
		periods += slow ? study->buckets[i].own_periods : 0;
	}
	extra_ns = time[1] - calls[1] * time[0] / fmax(calls[0], 1);
	return bias.periods > MOST_BIAS * fmin(periods, extra_ns / study_ns_per_period(study));
}

size_t threshold_without_bias(const struct study *study, size_t threshold)
{
	for (size_t i = threshold + 1; i < PERFGATE_BUCKETS; i++) {
		if (!study->buckets[i].calls)
			continue;
		if (!is_biased(study, threshold))
			break;
		threshold = i;
	}
	return threshold;
}

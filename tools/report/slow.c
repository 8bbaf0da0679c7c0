// SPDX-License-Identifier: MIT
/* Sets the slow calls of a region beside the others, and judges what makes the difference. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/slow.h"
#include "rows/figures.h"
#include "util/util.h"

/* A difference counts beyond so many standard deviations of the samples' noise. */
#define DEVIATIONS 2.5
/* With fewer samples than this in the slow calls, finding no cause means nothing. */
#define ENOUGH_SAMPLES 20

void slow_calls_divide(struct slow_calls *found, const struct study *study, size_t first_slow)
{
	*found = (struct slow_calls){ .region = study->region,
				      .event = study->event,
				      .threshold_ns = (double)PERFGATE_BUCKET_START_NS(first_slow),
				      .unfinished = study->unfinished,
				      .has_followers = study->has_followers };
	memcpy(found->worst, study->worst, sizeof(found->worst));
	for (size_t i = 0; i < PERFGATE_BUCKETS; i++) {
		found->calls[i < first_slow] += study->histogram[i];
		found->mean_ns[i < first_slow] += (double)study->histogram[i] * bucket_middle(i);
	}
	for (int pace = 0; pace < NR_PACES; pace++)
		found->mean_ns[pace] =
			fmin(found->mean_ns[pace] / (double)(found->calls[pace] ?: 1),
			     (double)found->worst[0].duration_ns);
}

/* Returns the time that one sample stands for, on average. */
static double share_out(struct slow_calls *found, const struct study *study, size_t threshold)
{
	/* Any other event is taken to tick evenly through the time in which the calls ran. */
	double ns_per_period =
		!found->event || counter_is_clock(found->event) || !study->own_periods ?
			1 :
			fmax(study->running_ns, 0) / study->own_periods;
	double sampled_ns = 0;

	for (size_t band = 0; band <= study->nr_thresholds; band++) {
		enum pace pace = band > threshold ? SLOW : TYPICAL;
		double calls = (double)found->calls[pace], scale = ns_per_period / calls;

		found->samples[pace] += study->samples[band];
		for (size_t i = 0; i < study->nr_items; i++) {
			const struct spending *spent = &study->items[i]->bands[band];
			struct part *part = &found->parts[i];

			part->ns[pace] += spent->periods * scale + spent->waited_ns / calls;
			part->sampled[pace] += spent->periods * scale;
			part->squares[pace] += spent->squares * scale * scale;
			if (part->kind == PART_FUNCTION)
				sampled_ns += spent->periods * ns_per_period;
		}
	}
	return sampled_ns / fmax((double)(found->samples[SLOW] + found->samples[TYPICAL]), 1);
}

/* What samples and waits leave of the calls' time. It matters if it is much, and more than noise. */
static void add_unexplained(struct slow_calls *found, double sample_ns)
{
	struct part rest = { PART_UNEXPLAINED, "", "",
			     .ns = { found->mean_ns[SLOW], found->mean_ns[TYPICAL] } };
	double gap = part_difference(&rest);
	double noise =
		sample_ns * sqrt((double)found->samples[SLOW] + 4) / (double)found->calls[SLOW];

	for (size_t i = 0; i < found->nr_parts; i++) {
		for (int pace = 0; found->parts[i].kind != PART_REGION && pace < NR_PACES; pace++)
			rest.ns[pace] = fmax(rest.ns[pace] - found->parts[i].ns[pace], 0);
	}
	if (sample_ns && part_difference(&rest) >= fmax(gap / 4, DEVIATIONS * noise))
		found->parts[found->nr_parts++] = rest;
}

static int compare_differences(const void *a, const void *b)
{
	const struct part *left = a, *right = b;
	double more = part_difference(right) - part_difference(left);

	if ((left->kind == PART_REGION) != (right->kind == PART_REGION))
		return left->kind == PART_REGION ? 1 : -1;
	if (more)
		return more > 0 ? 1 : -1;
	if (left->kind != right->kind)
		return left->kind < right->kind ? -1 : 1;
	return strcmp(left->name, right->name) ?: strcmp(left->file, right->file);
}

static void judge(struct slow_calls *found)
{
	double explained = 0;

	qsort(found->parts, found->nr_parts, sizeof(*found->parts), compare_differences);
	for (size_t i = 0; i < found->nr_parts; i++) {
		struct part *part = &found->parts[i];

		part->certain =
			fabs(part_difference(part)) >
				DEVIATIONS * sqrt(part->squares[SLOW] + part->squares[TYPICAL]) &&
			(part->ns[SLOW] || found->samples[SLOW] >= ENOUGH_SAMPLES ||
			 !part->sampled[TYPICAL]);
		if (part->certain && part->kind != PART_REGION)
			explained += fmax(part_difference(part), 0);
	}
	found->too_few_samples = found->samples[SLOW] < ENOUGH_SAMPLES &&
				 explained < (found->mean_ns[SLOW] - found->mean_ns[TYPICAL]) / 2;
}

void slow_calls_find(struct slow_calls *found, const struct study *study, size_t threshold)
{
	slow_calls_divide(found, study, study->thresholds[threshold]);
	found->parts = allocated(calloc(study->nr_items + 1, sizeof(*found->parts)));
	for (size_t i = 0; i < study->nr_items; i++) {
		const struct item *item = study->items[i];

		found->parts[found->nr_parts++] =
			(struct part){ item->kind, item->name, item->file, .certain = false };
	}
	add_unexplained(found, share_out(found, study, threshold));
	judge(found);
}

void slow_calls_free(struct slow_calls *found)
{
	free(found->parts);
}

// SPDX-License-Identifier: MIT
/* Sets the slow calls of a region beside the others, and judges what makes the difference. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/function_names.h"
#include "report/slow.h"
#include "report/slow_threshold.h"
#include "rows/figures.h"
#include "util/containers.h"

/* A difference counts beyond so many standard deviations of the samples' noise. */
#define DEVIATIONS 2.5
/* With fewer samples than this in the slow calls, finding no cause means nothing. */
#define ENOUGH_SAMPLES 20
/* A call lies this near the middle of its bucket. */
#define BUCKET_ERROR (1.0 / 64)
/* Less than this share of some time is no explanation for it. */
#define LARGE_SHARE 0.25

/* How the time of all the calls on one side divides. */
struct budget {
	double calls;
	double room_ns; /* what waits and suspension leave of it */
	double own_ns, variance; /* by the samples of the calls' own threads */
};

void slow_calls_divide(struct slow_calls *found, const struct study *study, size_t first_slow)
{
	*found = (struct slow_calls){ .region = study->region,
				      .paths = &study->paths,
				      .event = study->event,
				      .threshold_ns = (double)PERFGATE_BUCKET_START_NS(first_slow),
				      .unfinished = study->unfinished,
				      .has_followers = study->has_followers,
				      .has_spans = study->suspension.awaits };
	found->asked_ns = found->threshold_ns;
	memcpy(found->worst, study->worst, sizeof(found->worst));
	for (size_t i = 0; i < PERFGATE_BUCKETS; i++) {
		found->calls[i < first_slow] += study->buckets[i].calls;
		found->mean_ns[i < first_slow] += bucket_time(study, i);
	}
	for (int pace = 0; pace < NR_PACES; pace++)
		found->mean_ns[pace] =
			fmin(found->mean_ns[pace] / (double)(found->calls[pace] ?: 1),
			     (double)found->worst[0].duration_ns);
}

static void share_out(struct slow_calls *found, struct budget *budgets, const struct study *study,
		      size_t threshold)
{
	double unit = study_ns_per_period(study);

	for (size_t band = 0; band <= study->nr_thresholds; band++) {
		enum pace pace = band > threshold ? SLOW : TYPICAL;
		struct budget *budget = &budgets[pace];
		double scale = unit / budget->calls;

		found->samples[pace] += study->samples[band];
		for (size_t i = 0; i < study->nr_items; i++) {
			const struct spending *spent = &study->items[i]->bands[band];
			struct part *part = &found->parts[i];

			part->ns[pace] +=
				(spent->own_periods + spent->followers_periods) * scale +
				(spent->waited_ns + spent->followers_waited_ns) / budget->calls;
			part->own_ns[pace] += spent->own_periods * scale;
			part->variance[pace] += spent->squares * scale * scale;
			if (part->kind == PART_REGION)
				continue;
			budget->room_ns = fmax(budget->room_ns - spent->waited_ns, 0);
			budget->own_ns += spent->own_periods * unit;
			budget->variance += spent->own_periods ? spent->squares * unit * unit : 0;
		}
	}
}

/* Names are kept once. */
static struct part *part_of_region(struct slow_calls *found, const char *name)
{
	struct part *part = found->parts;

	while (part->kind != PART_REGION || part->name != name)
		part++;
	return part;
}

static void add_suspension(struct slow_calls *found, struct budget *budgets,
			   const struct study *study, size_t threshold)
{
	struct division division = { threshold + 1, study->thresholds[threshold], .calls = { 0 } };

	for (int pace = 0; pace < NR_PACES; pace++) {
		division.calls[pace] = budgets[pace].calls;
		division.time_ns[pace] = budgets[pace].room_ns;
	}
	suspension_divide(&study->suspension, &division);
	for_each(each, study->suspension.awaits) {
		const struct await *await = *each;
		struct part part = { PART_SUSPENDED, await->names[0] ?: "", "",
				     .inside = await->names };

		part.hindrance = await_hindrance(await, &division);
		part.hindrance.ns /= budgets[SLOW].calls;
		for (int pace = 0; pace < NR_PACES; pace++) {
			part.ns[pace] = await->ns[pace] / budgets[pace].calls;
			budgets[pace].room_ns = fmax(budgets[pace].room_ns - await->ns[pace], 0);
			if (await->outer)
				part_of_region(found, part.name)->ns[pace] += part.ns[pace];
		}
		if (part.ns[SLOW] || part.ns[TYPICAL])
			found->parts[found->nr_parts++] = part;
	}
}

/* A few more samples are assumed, so that finding none has noise too. */
static double noise_ns(const struct budget *budget, const struct study *study)
{
	double sample_ns =
		study->own_periods * study_ns_per_period(study) / (double)(study->own_samples ?: 1);

	return DEVIATIONS * sqrt(budget->variance + 4 * sample_ns * sample_ns);
}

static double unsampled_ns(const struct budget *budget)
{
	return fmax(budget->room_ns - budget->own_ns, 0);
}

/* The most that the calls of one side can have waited, beyond their recorded waits. */
static double most_waited(const struct budget *budget, const struct study *study)
{
	double ran = study_measures_time(study) ? budget->own_ns - noise_ns(budget, study) : 0;

	return fmax(budget->room_ns * (1 + BUCKET_ERROR) + study->overlap_ns - fmax(ran, 0), 0);
}

/* Whether the calls ran for longer than their samples show, as in a mode that the event leaves out. */
static bool ran_unsampled(const struct budget *budgets, const struct study *study, double least_ns)
{
	struct budget both = { .variance = budgets[SLOW].variance + budgets[TYPICAL].variance };

	if (!study_measures_time(study))
		return true;
	/* Cycles are scaled to the running time, so only a modifier can tell. */
	if (!counter_is_clock(study->event))
		return strpbrk(study->event, ":/");
	return study->running_ns - study->own_periods > fmax(noise_ns(&both, study), least_ns);
}

static struct part *part_of_wait(struct slow_calls *found, int kind)
{
	enum part_kind wanted = kind == PERFGATE_WAIT_BLOCKED ? PART_BLOCKED : PART_PREEMPTED;
	struct part *part = found->parts;

	while (part < found->parts + found->nr_parts && (part->kind != wanted || part->name[0]))
		part++;
	if (part == found->parts + found->nr_parts)
		found->parts[found->nr_parts++] = (struct part){ wanted, "", .file = "" };
	return part;
}

/* Returns how much of the time that side had room for. */
static double add_wait(struct slow_calls *found, struct budget *budgets, int kind, enum pace pace,
		       double waited_ns)
{
	waited_ns = fmin(waited_ns, budgets[pace].room_ns);
	if (waited_ns < 1)
		return 0;
	budgets[pace].room_ns -= waited_ns;
	part_of_wait(found, kind)->ns[pace] += waited_ns / budgets[pace].calls;
	return waited_ns;
}

/*
 * Without records of waits, only their sums over all calls are known. What cannot have been in the calls
 * of one side was in those of the other. left_ns gets what this leaves open.
 */
static void place_waits(struct slow_calls *found, struct budget *budgets, const struct study *study,
			double *left_ns)
{
	double most[NR_PACES], unfinished_ns = study->unfinished ? study->total_ns : 0;

	for (int pace = 0; pace < NR_PACES; pace++) {
		most[pace] = most_waited(&budgets[pace], study);
		unfinished_ns = fmax(unfinished_ns - found->mean_ns[pace] * budgets[pace].calls, 0);
	}
	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++) {
		double all = study->unrecorded_ns[kind];

		left_ns[kind] = fmax(all, 0);
		for (int pace = 0; pace < NR_PACES; pace++)
			left_ns[kind] -= add_wait(found, budgets, kind, pace,
						  all - most[!pace] - unfinished_ns);
	}
}

/* The share of the samples that is too much for that time. */
static double surplus(const struct budget *budget, double ran_ns)
{
	return budget->own_ns > fmax(ran_ns, 0) ? 1 - fmax(ran_ns, 0) / budget->own_ns : 0;
}

/* The calls' durations are measured and their samples only estimate, so the samples give way. */
static void fit_samples(struct slow_calls *found, struct budget *budget, const struct study *study,
			enum pace pace, double maybe_preempted_ns)
{
	double most_ns = budget->room_ns + study->overlap_ns;
	double doubted = surplus(budget, most_ns - maybe_preempted_ns);
	double cut = study_measures_time(study) ? surplus(budget, most_ns) : doubted;

	budget->own_ns *= 1 - cut;
	for (struct part *part = found->parts; part < found->parts + found->nr_parts; part++) {
		double fitted = fmax(part->ns[pace] - cut * part->own_ns[pace], 0);

		if (!found->has_followers)
			fitted = fmin(fitted, found->mean_ns[pace]);
		/* For samples that do not measure time, a surplus is only a wrong scale. */
		if (!study_measures_time(study) && part->ns[pace])
			part->variance[pace] *= pow(fitted / part->ns[pace], 2);
		else if (pace == SLOW)
			part->doubt_ns = doubted * part->own_ns[pace];
		part->ns[pace] = fitted;
	}
}

/* What samples and waits leave of the slow calls' time can be either kind of wait, or running. */
static void explain_rest(struct slow_calls *found, struct budget *budgets,
			 const struct study *study, double *left_ns)
{
	double rest_ns = unsampled_ns(&budgets[SLOW]);
	bool *waited = found->may_have_waited;
	int kind;

	for (kind = 0; kind < PERFGATE_NR_WAITS; kind++)
		waited[kind] = left_ns[kind] > LARGE_SHARE * rest_ns;
	found->may_have_run = ran_unsampled(budgets, study, LARGE_SHARE * rest_ns);
	found->may_have_left = study->away_ns > LARGE_SHARE * rest_ns;
	kind = waited[PERFGATE_WAIT_BLOCKED] ? PERFGATE_WAIT_BLOCKED : PERFGATE_WAIT_PREEMPTED;
	if (!found->may_have_run && !found->may_have_left &&
	    waited[PERFGATE_WAIT_BLOCKED] != waited[PERFGATE_WAIT_PREEMPTED] &&
	    rest_ns > noise_ns(&budgets[SLOW], study)) {
		left_ns[kind] -= add_wait(found, budgets, kind, SLOW, fmin(rest_ns, left_ns[kind]));
		add_wait(found, budgets, kind, TYPICAL,
			 fmin(unsampled_ns(&budgets[TYPICAL]), left_ns[kind]));
		waited[kind] = false;
	}
	found->may_have_run |= !waited[PERFGATE_WAIT_BLOCKED] && !waited[PERFGATE_WAIT_PREEMPTED] &&
			       !found->may_have_left;
}

/* Of a wait that the rest may be, the slow calls have only a lower bound, which is no reason for a line. */
static void absorb_waits(struct slow_calls *found, struct part *rest)
{
	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++) {
		struct part *wait = found->may_have_waited[kind] ? part_of_wait(found, kind) : NULL;

		if (!wait || part_difference(wait) > 0)
			continue;
		for (int pace = 0; pace < NR_PACES; pace++)
			rest->ns[pace] += wait->ns[pace];
		arrfree(wait->holdups);
		*wait = found->parts[--found->nr_parts];
	}
}

/* It matters if it is much, and more than noise. */
static void add_unexplained(struct slow_calls *found, const struct budget *budgets,
			    const struct study *study)
{
	struct part rest = { PART_UNEXPLAINED, "", .file = "" };

	for (int pace = 0; pace < NR_PACES; pace++)
		rest.ns[pace] = unsampled_ns(&budgets[pace]) / budgets[pace].calls;
	if (rest.ns[SLOW])
		absorb_waits(found, &rest);
	if (study->own_samples &&
	    part_difference(&rest) >= fmax(LARGE_SHARE * slow_calls_gap(found),
					   noise_ns(&budgets[SLOW], study) / budgets[SLOW].calls))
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

static bool is_certain(const struct slow_calls *found, const struct part *part, double bias_ns)
{
	double noise =
		DEVIATIONS * sqrt(part->variance[SLOW] + part->variance[TYPICAL]) + part->doubt_ns;

	if (part->own_ns[SLOW] || part->own_ns[TYPICAL])
		noise += bias_ns / (double)found->calls[SLOW] +
			 bias_ns / (double)found->calls[TYPICAL];
	return fabs(part_difference(part)) > noise &&
	       (part->ns[SLOW] || found->samples[SLOW] >= ENOUGH_SAMPLES ||
		!part->variance[TYPICAL]);
}

static void judge(struct slow_calls *found, double bias_ns)
{
	double explained = 0;

	qsort(found->parts, found->nr_parts, sizeof(*found->parts), compare_differences);
	for (size_t i = 0; i < found->nr_parts; i++) {
		struct part *part = &found->parts[i];

		part->certain = is_certain(found, part, bias_ns);
		if (part->certain && part->kind != PART_REGION)
			explained += fmax(part_difference(part), 0);
	}
	found->too_few_samples =
		found->samples[SLOW] < ENOUGH_SAMPLES && explained < slow_calls_gap(found) / 2;
}

void slow_calls_find(struct slow_calls *found, const struct study *study, size_t threshold)
{
	double left_ns[PERFGATE_NR_WAITS];
	struct budget budgets[NR_PACES];

	slow_calls_divide(found, study, study->thresholds[threshold]);
	found->parts = allocated(
		calloc(study->nr_items + arrlenu(study->suspension.awaits) + PERFGATE_NR_WAITS + 1,
		       sizeof(*found->parts)));
	for (size_t i = 0; i < study->nr_items; i++) {
		const struct item *item = study->items[i];
		const char *name =
			item->kind == PART_FUNCTION ? function_shown(item->name) : item->name;

		found->parts[found->nr_parts++] =
			(struct part){ item->kind, name, item->file, .certain = false };
		if (item->kind == PART_BLOCKED || item->kind == PART_PREEMPTED)
			found->parts[i].holdups =
				holdups_find(study->wakers, item, threshold, found->calls);
	}
	found->holdups = holdups_find(study->wakers, NULL, threshold, found->calls);
	for (int pace = 0; pace < NR_PACES; pace++)
		budgets[pace] = (struct budget){
			.calls = (double)found->calls[pace],
			.room_ns = (double)found->calls[pace] * found->mean_ns[pace],
		};
	add_suspension(found, budgets, study, threshold);
	share_out(found, budgets, study, threshold);
	place_waits(found, budgets, study, left_ns);
	/* Preemption gathers in the slow calls. */
	fit_samples(found, &budgets[SLOW], study, SLOW, left_ns[PERFGATE_WAIT_PREEMPTED]);
	fit_samples(found, &budgets[TYPICAL], study, TYPICAL, 0);
	explain_rest(found, budgets, study, left_ns);
	add_unexplained(found, budgets, study);
	for (struct part *part = found->parts; part < found->parts + found->nr_parts; part++)
		part->may_be_preempted = study->wakeups_estimated && !study->wakers &&
					 part->kind == PART_BLOCKED && part->ns[TYPICAL];
	judge(found, threshold_bias_ns(study, study->thresholds[threshold]));
}

void slow_calls_free(struct slow_calls *found)
{
	for (size_t i = 0; i < found->nr_parts; i++)
		arrfree(found->parts[i].holdups);
	arrfree(found->holdups);
	free(found->parts);
}

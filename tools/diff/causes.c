// SPDX-License-Identifier: MIT
/* Finds the functions and waits behind a region's change. Each must fit it in size, and be no noise. */
#include <math.h>
#include <string.h>

#include "diff/causes.h"
#include "diff/functions.h"
#include "diff/intervals.h"
#include "diff/lines.h"
#include "rows/figures.h"

#define MOST_CAUSES 3
#define REST "other functions"
/* As shares of the change. A cause can exceed it, where other work has shrunk. */
#define LEAST_SHARE 0.1
#define MOST_SHARE 2.5
#define ENOUGH_SHARE 0.5
/* A cause is worth a line if it is at least this much of the largest. */
#define LEAST_OF_LARGEST 0.2
/* Threads that are waited for can get little CPU, so their work counts from this share of the change. */
#define LEAST_WORK 0.02
/* How often equal builds may show any of a region's functions, or a wait, to differ so much. */
#define CAUSE_RISK 0.01

/* The change that is to be explained. */
struct target {
	const struct comparison *comparison;
	struct region *region;
	const char *metric; /* one that adds up */
	double amount;
};

static double median_of(const struct target *target, enum age age, const char *metric)
{
	return side_median(target->region->sides[age], metric,
			   target->comparison->outcome.per_call);
}

static bool fits(double share)
{
	return share >= LEAST_SHARE && share <= MOST_SHARE;
}

/* How much of the target's metric one of the sampled event stands for. */
static double rate_of(const struct target *target, const char *event, bool waits)
{
	const struct comparison *comparison = target->comparison;
	const struct side_region *sampled =
		side_find(&sampled_sides(comparison)[NEW], target->region->path);
	bool is_time = metric_is_time(target->metric);
	double running = is_time && !waits ? median_of(target, NEW, "running") : NAN;

	if (equal(event, target->metric) || (is_time && counter_is_clock(event)))
		return 1;
	return (isnan(running) ? median_of(target, NEW, target->metric) : running) /
	       side_median(sampled, event, comparison->outcome.per_call);
}

/* Without the lines of the side that has less, it is not known which have gained. */
static void add_line(struct cause *cause, struct function *function)
{
	double gain = function->amounts[NEW] - function->amounts[OLD];
	enum age more = gain > 0 ? NEW : OLD, less = !more;
	const struct spot *line = NULL;

	if (function->lines[less] || !function->amounts[less])
		line = line_that_gained(function->lines[less], function->lines[more], fabs(gain));
	if (line) {
		cause->source = line->source;
		cause->inlined = line->inlined;
		cause->line = line->line;
	}
}

static double gain_of(const struct function *function)
{
	return function->amounts[NEW] - function->amounts[OLD];
}

/* How often equal builds would differ so much, in this direction. */
static double chance_of(const struct function *function)
{
	return erfc(fabs(gain_of(function)) / sqrt(2 * function->variance)) / 2;
}

static int compare_sizes(const void *a, const void *b)
{
	const struct function *left = a, *right = b;
	double one = fabs(gain_of(left)), other = fabs(gain_of(right));

	return (one < other) - (one > other) ?: strcmp(left->name, right->name);
}

/* A region's functions, as they are made causes. */
struct listing {
	struct region *region;
	const char *event;
	struct function *functions; /* the largest change first */
	struct function rest; /* the sum of those that are not listed */
	double whole; /* the change to explain, in the event's units */
	double listed; /* the share of it that is */
	bool during_wait;
};

static void list_function(struct listing *listing, struct function *function)
{
	struct cause cause = { "function",
			       listing->event,
			       formatted("%s", function->name),
			       function->file,
			       .amounts = { function->amounts[OLD], function->amounts[NEW] },
			       .share = gain_of(function) / listing->whole,
			       .certain = true,
			       .during_wait = listing->during_wait };

	add_line(&cause, function);
	arrput(listing->region->causes, cause);
	listing->listed += cause.share;
	for (int age = 0; age < NR_AGES; age++)
		listing->rest.amounts[age] -= function->amounts[age];
	listing->rest.variance = fmax(listing->rest.variance - function->variance, 0);
}

static bool lists_too_much(const struct listing *listing)
{
	return listing->listed > 1 + LEAST_SHARE;
}

/* With a sign of 1, those that went the way of the change; with -1, those that make up for them. */
static void list_functions(struct listing *listing, double sign)
{
	double candidates = 0, largest = 0;
	size_t count = 0;

	/* Those that are too small to be a cause need no share of the risk. */
	for_each(function, listing->functions)
		candidates += function->amounts[OLD] + function->amounts[NEW] >=
			      LEAST_SHARE * fabs(listing->whole);
	for_each(function, listing->functions) {
		double share = sign * gain_of(function) / listing->whole;

		if (count == MOST_CAUSES || (sign < 0 && !lists_too_much(listing)))
			return;
		if (!fits(share) || share < LEAST_OF_LARGEST * largest ||
		    chance_of(function) * candidates > CAUSE_RISK)
			continue;
		list_function(listing, function);
		largest = fmax(largest, share);
		count++;
	}
}

static void list_what_makes_up(struct listing *listing)
{
	const struct function *rest = &listing->rest;
	struct cause cause = { REST, listing->event, .certain = true,
			       .during_wait = listing->during_wait };

	if (!lists_too_much(listing))
		return;
	list_functions(listing, -1);
	cause.share = gain_of(rest) / listing->whole;
	for (int age = 0; age < NR_AGES; age++)
		cause.amounts[age] = fmax(rest->amounts[age], 0);
	if (fabs(cause.share) >= LEAST_SHARE && chance_of(rest) <= CAUSE_RISK)
		arrput(listing->region->causes, cause);
}

static bool has_functions(const struct comparison *comparison, const char *event)
{
	const struct side *sides = sampled_sides(comparison);

	return event && functions_are_listed(&sides[OLD], event) &&
	       functions_are_listed(&sides[NEW], event);
}

/*
 * waited is the share of the change that waits account for. The threads that are waited for can run
 * side by side, or be preempted, so their functions are measured against the change in all samples.
 */
static enum explanation add_functions(const struct target *target, double waited)
{
	struct listing listing = { target->region, .event = functions_event(target->comparison) };
	bool waits = waited >= ENOUGH_SHARE, may_work, works;
	double work, found;

	if (!has_functions(target->comparison, listing.event))
		return waits ? ONLY_A_WAIT : UNEXPLAINED;
	if (!waits && metric_is_wait(target->metric))
		return UNEXPLAINED;
	listing.whole = target->amount / rate_of(target, listing.event, waits);
	listing.functions = functions_match(target->comparison, target->region, listing.event);
	if (listing.functions)
		qsort(listing.functions, arrlenu(listing.functions), sizeof(struct function),
		      compare_sizes);
	for_each(function, listing.functions) {
		for (int age = 0; age < NR_AGES; age++)
			listing.rest.amounts[age] += function->amounts[age];
		listing.rest.variance += function->variance;
	}
	work = gain_of(&listing.rest) / listing.whole;
	may_work = work + 2 * sqrt(listing.rest.variance) / fabs(listing.whole) >= LEAST_SHARE;
	works = waits && work >= LEAST_WORK;
	if (works) {
		double own =
			(median_of(target, NEW, "running") - median_of(target, OLD, "running")) /
			target->amount;

		listing.during_wait = counter_is_clock(listing.event) && work > 2 * fmax(own, 0);
		listing.whole = gain_of(&listing.rest);
	} else {
		listing.listed = waited;
	}
	list_functions(&listing, 1);
	found = listing.listed;
	if (works || found > waited)
		list_what_makes_up(&listing);
	functions_free_matched(listing.functions);
	if (waits)
		return !may_work || (works && found >= ENOUGH_SHARE) ? EXPLAINED : ONLY_A_WAIT;
	return found >= ENOUGH_SHARE ? EXPLAINED : UNEXPLAINED;
}

/* Preemption comes and goes with the neighbours, so it is never named on the word of a few runs. */
static void add_wait(const struct target *target, const char *kind)
{
	struct cause cause = { .kind = kind, .metric = "time" };
	bool is_own = !equal(kind, "preempted");
	struct values values[NR_AGES];

	if (!equal(target->metric, "time") && !equal(target->metric, kind) &&
	    !(is_own && equal(target->metric, "net")))
		return;
	for (int age = 0; age < NR_AGES; age++) {
		side_values(&values[age], target->region->sides[age], kind,
			    target->comparison->outcome.per_call);
		cause.amounts[age] = values_median(&values[age]);
	}
	cause.share = (cause.amounts[NEW] - cause.amounts[OLD]) / target->amount;
	if (!fits(cause.share))
		return;
	cause.certain = target->amount > 0 ?
				change_at_least(&values[OLD], &values[NEW], CAUSE_RISK) > 0 :
				change_at_most(&values[OLD], &values[NEW], CAUSE_RISK) < 0;
	if (cause.certain ||
	    (is_own && !runs_give_bound(values[OLD].count, values[NEW].count, CAUSE_RISK)))
		arrput(target->region->causes, cause);
}

/* What went the way of the change comes first, and work that overlaps a wait comes after that wait. */
static int place_of(const struct cause *cause)
{
	return 3 * cause->during_wait + (equal(cause->kind, REST) ? 2 : cause->share < 0);
}

static int compare_causes(const void *a, const void *b)
{
	const struct cause *left = a, *right = b;
	double one = fabs(left->share), other = fabs(right->share);

	if (place_of(left) != place_of(right))
		return place_of(left) - place_of(right);
	return (one < other) - (one > other) ?:
		       strcmp(left->name ?: left->kind, right->name ?: right->kind);
}

/* Causes are averages, so for a percentile they explain what the average call has gained. */
static enum explanation explain(const struct comparison *comparison, struct region *region)
{
	const struct change *change = change_of(&comparison->outcome, region, region->changed);
	struct target target = { comparison, region, .metric = region->changed->name };
	enum explanation explanation;
	double waited = 0;

	if (equal(target.metric, "calls"))
		return EXPLAINED;
	if (!metric_adds_up(target.metric))
		target.metric = isnan(median_of(&target, OLD, "net")) ? "time" : "net";
	target.amount =
		(metric_adds_up(region->changed->name) ? change_new_value(change) :
							 median_of(&target, NEW, target.metric)) -
		median_of(&target, OLD, target.metric);
	if (!(target.amount * change->estimate > 0))
		return EXPLAINED;
	add_wait(&target, "blocked");
	add_wait(&target, "preempted");
	add_wait(&target, "suspended");
	for_each(cause, region->causes)
		waited += cause->share;
	explanation = add_functions(&target, waited);
	if (region->causes)
		qsort(region->causes, arrlenu(region->causes), sizeof(struct cause),
		      compare_causes);
	return explanation;
}

enum explanation causes_find(struct comparison *comparison)
{
	enum explanation worst = EXPLAINED;

	for_each(region, comparison->outcome.regions) {
		enum explanation found;

		causes_free(region);
		found = region->changed ? explain(comparison, region) : EXPLAINED;
		if (region->regressed && found < worst)
			worst = found;
	}
	return worst;
}

void causes_free(struct region *region)
{
	for_each(cause, region->causes)
		free(cause->name);
	arrfree(region->causes);
}

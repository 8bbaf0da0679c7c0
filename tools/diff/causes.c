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
/* As shares of the change. A cause can exceed it, where other work has shrunk. */
#define LEAST_SHARE 0.1
#define MOST_SHARE 2.5
#define ENOUGH_SHARE 0.5
/* A cause is worth a line if it is at least this much of the largest. */
#define LEAST_OF_LARGEST 0.2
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
static double rate_of(const struct target *target, const char *event)
{
	const struct comparison *comparison = target->comparison;
	const struct side_region *sampled =
		side_find(&sampled_sides(comparison)[NEW], target->region->path);
	bool is_time = metric_is_time(target->metric);
	double running = is_time ? median_of(target, NEW, "running") : NAN;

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

static void add_functions(const struct target *target)
{
	const char *event = functions_event(target->comparison);
	const struct side *sides = sampled_sides(target->comparison);
	struct function *functions;
	double rate, candidates = 0;

	if (!event || metric_is_wait(target->metric) || !functions_are_listed(&sides[OLD], event) ||
	    !functions_are_listed(&sides[NEW], event))
		return;
	rate = rate_of(target, event);
	functions = functions_match(target->comparison, target->region, event);
	/* Those that are too small to be a cause need no share of the risk. */
	for_each(function, functions)
		candidates += (function->amounts[OLD] + function->amounts[NEW]) * rate >=
			      LEAST_SHARE * fabs(target->amount);
	for_each(function, functions) {
		double gain = function->amounts[NEW] - function->amounts[OLD];
		double chance = erfc(fabs(gain) / sqrt(2 * function->variance)) / 2;
		struct cause cause = { "function",
				       event,
				       .file = function->file,
				       .amounts = { function->amounts[OLD],
						    function->amounts[NEW] },
				       .share = gain * rate / target->amount,
				       .certain = true };

		if (!fits(cause.share) || chance * candidates > CAUSE_RISK)
			continue;
		cause.name = formatted("%s", function->name);
		add_line(&cause, function);
		arrput(target->region->causes, cause);
	}
	functions_free_matched(functions);
}

/* Preemption comes and goes with the neighbours, so it is never named on the word of a few runs. */
static void add_wait(const struct target *target, const char *kind)
{
	struct cause cause = { .kind = kind, .metric = "time" };
	bool is_blocked = equal(kind, "blocked");
	struct values values[NR_AGES];

	if (!equal(target->metric, "time") && !equal(target->metric, kind) &&
	    !(is_blocked && equal(target->metric, "net")))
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
	    (is_blocked && !runs_give_bound(values[OLD].count, values[NEW].count, CAUSE_RISK)))
		arrput(target->region->causes, cause);
}

static int compare_shares(const void *a, const void *b)
{
	const struct cause *left = a, *right = b;

	return (left->share < right->share) - (left->share > right->share) ?:
		       strcmp(left->name ?: left->kind, right->name ?: right->kind);
}

/* Returns the share of the change that is explained. */
static double keep_largest(struct region *region)
{
	struct cause *causes = region->causes;
	double sum = 0;

	if (!causes)
		return 0;
	qsort(causes, arrlenu(causes), sizeof(*causes), compare_shares);
	while (arrlen(causes) > MOST_CAUSES ||
	       arrlast(causes).share < LEAST_OF_LARGEST * causes[0].share)
		free(arrpop(causes).name);
	for_each(cause, causes)
		sum += cause->share;
	return sum;
}

/* Causes are averages, so for a percentile they explain what the average call has gained. */
static double explain(const struct comparison *comparison, struct region *region)
{
	const struct change *change = change_of(&comparison->outcome, region, region->changed);
	struct target target = { comparison, region, .metric = region->changed->name };

	if (equal(target.metric, "calls"))
		return 1;
	if (!metric_adds_up(target.metric))
		target.metric = isnan(median_of(&target, OLD, "net")) ? "time" : "net";
	target.amount =
		median_of(&target, NEW, target.metric) - median_of(&target, OLD, target.metric);
	if (!(target.amount * change->estimate > 0))
		return 1;
	add_functions(&target);
	add_wait(&target, "blocked");
	add_wait(&target, "preempted");
	return keep_largest(region);
}

bool causes_find(struct comparison *comparison)
{
	bool explained = true;

	for_each(region, comparison->outcome.regions) {
		causes_free(region);
		if (region->changed && explain(comparison, region) < ENOUGH_SHARE)
			explained &= !region->regressed;
	}
	return explained;
}

void causes_free(struct region *region)
{
	for_each(cause, region->causes)
		free(cause->name);
	arrfree(region->causes);
}

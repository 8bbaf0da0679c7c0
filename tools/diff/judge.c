// SPDX-License-Identifier: MIT
/* Judges each change by its confidence interval. docs/diff.md gives the rules. */
#include <math.h>

#include "diff/intervals.h"
#include "diff/judge.h"

/* The estimate of the overhead is itself rough, so a region is never taken to be nothing else. */
#define MOST_OVERHEAD 0.9
/* A difference is beyond the noise of its samples at so many standard deviations. */
#define SAMPLING_DEVIATIONS 2.5
/* More runs are reckoned for a change that lies at least so far from the limit. */
#define LEAST_MARGIN 0.01

static bool fastest_call_counts(const struct comparison *comparison, const struct metric *metric)
{
	return !comparison->metrics.count && equal(metric->name, "net") &&
	       comparison->outcome.per_call;
}

/*
 * A neighbour seldom disturbs a run's fastest call, so what that has gained is known from few runs.
 * It is taken as a share of the average call, so that a fast path counts for no more than it weighs.
 */
static double gain_of_fastest_call(const struct region *region, double average, double risk)
{
	struct values old, new;
	double gain;

	side_values(&old, region->sides[OLD], "min", false);
	side_values(&new, region->sides[NEW], "min", false);
	gain = old.count && new.count ? change_at_least(&old, &new, risk) : 0;
	return gain > 0 && average && old.list[0] ? gain * fmin(values_median(&old) / average, 1) :
						    -1;
}

static double overhead_share(const struct side_region *region, const char *metric)
{
	struct values shares;

	shares.count = 0;
	for_each(reading, region->readings) {
		const struct measure *measure = reading_measure(
			reading, metric_adds_up(metric) || equal(metric, "calls") ? metric : "net");

		if (measure && measure->value > 0)
			values_add(&shares, measure->overhead / measure->value);
	}
	return shares.count ? fmin(values_median(&shares), MOST_OVERHEAD) : 0;
}

/* For runs that are too few for an interval. A number of samples has a noise that is known. */
static enum judgement judge_by_value(const struct comparison *comparison,
				     const struct region *region, const char *metric,
				     const struct change *change, const struct values *values)
{
	bool rose = change->estimate > 0;
	const struct values *lower = &values[!rose], *higher = &values[rose];
	double variance = 0;

	if (fabs(change->estimate) <= comparison->limit + SLACK)
		return WITHIN;
	for (int age = 0; age < NR_AGES; age++) {
		double samples = side_samples(region->sides[age], metric);

		variance += samples ? pow(change->medians[age], 2) / samples : 0;
	}
	if (higher->list[0] <= lower->list[lower->count - 1] ||
	    fabs(change->medians[NEW] - change->medians[OLD]) <
		    SAMPLING_DEVIATIONS * sqrt(variance))
		return NOISE;
	return rose ? HIGHER : LOWER;
}

static void judge_change(const struct comparison *comparison, const struct region *region,
			 const struct metric *metric)
{
	const struct outcome *outcome = &comparison->outcome;
	struct change *change = change_of(outcome, region, metric);
	struct values values[NR_AGES], *old = &values[OLD], *new = &values[NEW];
	double limit = comparison->limit + SLACK;

	for (int age = 0; age < NR_AGES; age++) {
		side_values(&values[age], region->sides[age], metric->name, outcome->per_call);
		change->medians[age] = values_median(&values[age]);
	}
	change->runs = old->count < new->count ? old->count : new->count;
	if (!change->runs)
		return;
	change->estimate = change_estimate(old, new);
	change->low = change_at_least(old, new, outcome->low_risk);
	change->high = change_at_most(old, new, outcome->high_risk);
	change->estimate = fmin(fmax(change->estimate, change->low), change->high);
	if (fastest_call_counts(comparison, metric) && change->estimate > 0)
		change->low =
			fmax(change->low, fmin(change->estimate,
					       gain_of_fastest_call(region, change->medians[OLD],
								    outcome->low_risk)));
	/* The markers' cost is the same in both builds, and makes a rise look smaller than it is. */
	change->overhead = overhead_share(region->sides[OLD], metric->name);
	if (change->high > 0)
		change->high /= 1 - change->overhead;

	if (outcome->few_runs && (!comparison->guards || words_have(&comparison->allowed, "noise")))
		change->judgement =
			judge_by_value(comparison, region, metric->name, change, values);
	else if (change->low > limit)
		change->judgement = HIGHER;
	else if (change->high > limit)
		change->judgement = NOISE;
	else
		change->judgement = change->high < -limit ? LOWER : WITHIN;
}

/*
 * One high region fails the build, so the lower bounds share the risk, by Bonferroni's rule. A pass
 * takes every upper bound, so each of those can have all of it.
 */
static void share_risk(struct comparison *comparison, double risk)
{
	struct outcome *outcome = &comparison->outcome;
	size_t regions = 0, metrics = 0;

	for_each(region, outcome->regions)
		regions += region->judged && region_is_in_both(region);
	for_each(metric, outcome->metrics)
		metrics += (metric->role != SHOWN) + fastest_call_counts(comparison, metric);
	outcome->high_risk = risk;
	outcome->low_risk = risk / (double)(regions * metrics ?: 1);
	outcome->few_runs =
		!runs_give_bound(arrlenu(comparison->sides[OLD].runs),
				 arrlenu(comparison->sides[NEW].runs), outcome->low_risk);
}

static double new_calls(const struct outcome *outcome, const struct region *region)
{
	return outcome->per_call ? side_median(region->sides[NEW], "calls", false) : 1;
}

static double difference(const struct change *change)
{
	return isfinite(change->estimate) ? change->medians[OLD] * change->estimate :
					    change->medians[NEW];
}

/* A region is not blamed for what the regions inside it are blamed for. Those come later in the list. */
static void find_inherited(const struct comparison *comparison, const struct region *region,
			   const struct metric *metric)
{
	const struct outcome *outcome = &comparison->outcome;
	struct change *change = change_of(outcome, region, metric);
	double sign = change->judgement == HIGHER ? 1 : -1, inside = 0;

	if (!metric_adds_up(metric->name) ||
	    (change->judgement != HIGHER && change->judgement != LOWER))
		return;
	for (const struct region *inner = region + 1, *end = region_end(outcome, region);
	     inner && inner < end; inner++) {
		const struct change *its = change_of(outcome, inner, metric);

		if (!inner->judged || its->judgement != change->judgement)
			continue;
		inside += difference(its) * new_calls(outcome, inner) / new_calls(outcome, region);
		inner = region_end(outcome, inner) - 1;
	}
	if (inside &&
	    sign * (difference(change) - inside) <= comparison->limit * change->medians[OLD])
		change->judgement = INHERITED;
}

static void blame(struct comparison *comparison, struct region *region)
{
	struct outcome *outcome = &comparison->outcome;
	const struct metric *rose = NULL, *fell = NULL;
	bool inherits = false;

	for_each(metric, outcome->metrics) {
		struct change *change = change_of(outcome, region, metric);

		find_inherited(comparison, region, metric);
		/* A busy machine can show a rise in the outer region's time and hide it in the inner's. */
		if (metric->role == WATCHED && inherits && change->judgement == HIGHER)
			change->judgement = INHERITED;
		inherits |= change->judgement == INHERITED && change->estimate > 0;
		if (region->judged && metric->role && change->judgement == HIGHER)
			rose = rose ?: metric;
		if (region->judged && metric->role && change->judgement == LOWER)
			fell = fell ?: metric;
	}
	region->changed = rose ?: fell;
	region->regressed = comparison->guards && rose;
	outcome->regressions += region->regressed;
}

bool change_is_in_doubt(const struct comparison *comparison, const struct region *region,
			const struct metric *metric)
{
	const struct change *change = change_of(&comparison->outcome, region, metric);

	if (!region->judged || change->judgement != NOISE)
		return false;
	return metric->role == JUDGED ||
	       (metric->role == WATCHED && change->low > 0 && change->estimate > comparison->limit);
}

/* An interval narrows with the square root of the runs, until one end has crossed the limit. */
static size_t runs_to_tell(const struct comparison *comparison, const struct change *change)
{
	const struct outcome *outcome = &comparison->outcome;
	bool rose = change->estimate > comparison->limit;
	size_t least = runs_for_bound(rose ? outcome->low_risk : outcome->high_risk);
	double reach = fabs(log1p(rose ? change->low : change->high) - log1p(change->estimate));
	double margin = fmax(fabs(log1p(change->estimate) - log1p(comparison->limit)),
			     fmax(comparison->limit / 4, LEAST_MARGIN));
	double factor = isfinite(reach) && isfinite(margin) ? pow(reach / margin, 2) : 2;

	if (change->runs < least)
		return runs_for_bound(outcome->low_risk) - change->runs;
	return (size_t)ceil((double)change->runs * fmin(fmax(factor - 1, 0.25), 1e6));
}

static void add_doubt(struct comparison *comparison, const struct region *region)
{
	struct doubt *doubt = &comparison->outcome.doubt;
	bool counted = false;

	for_each(metric, comparison->outcome.metrics) {
		const struct change *change = change_of(&comparison->outcome, region, metric);
		double spread = (1 + change->estimate) / (1 + change->low);
		double detectable = isnan(spread) ? INFINITY : (1 + comparison->limit) * spread - 1;
		size_t more;

		if (!change_is_in_doubt(comparison, region, metric))
			continue;
		doubt->regions += !counted;
		counted = true;
		if (!doubt->widest || detectable > doubt->detectable) {
			doubt->detectable = detectable;
			doubt->widest = region;
		}
		more = runs_to_tell(comparison, change);
		doubt->more_runs = more > doubt->more_runs ? more : doubt->more_runs;
	}
}

void judge_regions(struct comparison *comparison, double risk)
{
	struct outcome *outcome = &comparison->outcome;

	share_risk(comparison, risk);
	for_each(region, outcome->regions) {
		for_each(metric, outcome->metrics)
			judge_change(comparison, region, metric);
	}
	for_each(region, outcome->regions) {
		blame(comparison, region);
		add_doubt(comparison, region);
	}
}

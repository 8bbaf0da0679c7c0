// SPDX-License-Identifier: MIT
/* What stands in the way of a verdict, and what a reader should know beside it. */
#include <math.h>
#include <stdarg.h>

#include "diff/functions.h"
#include "diff/intervals.h"
#include "diff/judge.h"
#include "diff/remarks.h"
#include "rows/figures.h"

#define MUCH_UNNAMED 0.25
#define FEW_SAMPLES 100
/* A region with fewer in a run can have none in the next, by chance. */
#define SAMPLES_TO_MISS 10

static void PRINTF(4, 5) remark(struct comparison *comparison, enum obstacle obstacle,
				const char *id, const char *format, ...)
{
	struct remark made = { id, .obstacle = words_have(&comparison->allowed, id) ? NO_OBSTACLE :
										      obstacle };
	va_list args;

	va_start(args, format);
	if (vasprintf(&made.message, format, args) < 0)
		die("out of memory");
	va_end(args);
	if (made.obstacle > comparison->outcome.worst)
		comparison->outcome.worst = made.obstacle;
	arrput(comparison->outcome.remarks, made);
}

static void on_warnings(struct comparison *comparison, const struct side *side)
{
	for_each(warning, side->warnings)
		remark(comparison, warning->spoils ? SPOILED : NO_OBSTACLE, warning->id, "%s",
		       warning->message);
}

enum trait {
	IN_DOUBT,
	VANISHED,
	UNSAMPLED,
	UNMEASURED,
	PATCHY,
	OVERHEAD,
	UNFINISHED,
	SCALED,
	SPARSE,
	NR_TRAITS,
};

static void find_traits_of_reading(bool *has, const struct side *side,
				   const struct reading *reading, const char *metric)
{
	const struct measure *measure = reading_measure(reading, metric);

	has[UNFINISHED] |= reading->unfinished > reading_value(reading, "calls") / 100;
	if (!measure)
		return;
	has[UNMEASURED] |= isnan(measure->value);
	has[SCALED] |= measure->scaled;
	has[SPARSE] |= measure->samples < FEW_SAMPLES && side_event(side, metric);
}

static bool may_be_unsampled(const struct comparison *comparison, const struct side_region *old)
{
	const char *event = functions_event(comparison);

	return event && comparison->sides[NEW].lacks_calls &&
	       side_samples(old, event) < SAMPLES_TO_MISS * (double)side_runs(old);
}

/* A region that most old runs lacked comes and goes by itself. */
static void find_traits(bool *has, const struct comparison *comparison, const struct region *region)
{
	if (!region_is_in_both(region)) {
		if (2 * side_runs(region->sides[OLD]) > arrlenu(comparison->sides[OLD].runs))
			has[may_be_unsampled(comparison, region->sides[OLD]) ? UNSAMPLED :
									       VANISHED] = true;
		return;
	}
	for_each(metric, comparison->outcome.metrics) {
		const struct change *change = change_of(&comparison->outcome, region, metric);

		has[IN_DOUBT] |= comparison->guards && !comparison->outcome.regressions &&
				 change_is_in_doubt(comparison, region, metric);
		has[OVERHEAD] |= metric->role == JUDGED && is_much_overhead(change->overhead, 1);
		for (int age = 0; metric->role == JUDGED && age < NR_AGES; age++) {
			const struct side *side = &comparison->sides[age];

			has[PATCHY] |= side_runs(region->sides[age]) < arrlenu(side->runs);
			has[UNMEASURED] |=
				isnan(change->medians[age]) && !isnan(change->medians[!age]);
			for_each(reading, region->sides[age]->readings)
				find_traits_of_reading(has, side, reading, metric->name);
		}
	}
}

static bool is_compared(const struct outcome *outcome, const struct region *region)
{
	for_each(metric, outcome->metrics) {
		if (metric->role == JUDGED && change_of(outcome, region, metric)->judgement)
			return true;
	}
	return false;
}

static void on_regions(struct comparison *comparison)
{
	static const struct {
		enum obstacle obstacle;
		const char *id, *text;
	} traits[] = {
		[IN_DOUBT] = { INCOMPLETE, "noise",
			       "a rise beyond the limit is neither shown nor ruled out" },
		[VANISHED] = { INCOMPLETE, "vanished",
			       "gone from the new side. If that is intended, make a new baseline" },
		[UNSAMPLED] = { NO_OBSTACLE, "unsampled",
				"has no sample on the new side, and had too few to tell whether it still ran. Record with --durations" },
		[UNMEASURED] = { INCOMPLETE, "unmeasured",
				 "a judged metric was not measured in every run. Measure both sides alike, with few enough counters" },
		[PATCHY] = { NO_OBSTACLE, "patchy", "in only some runs, and judged by those" },
		[OVERHEAD] = { NO_OBSTACLE, "overhead",
			       "over a tenth is the markers' own cost, so a change looks smaller than it is. The interval's upper end allows for that" },
		[UNFINISHED] = { NO_OBSTACLE, "unfinished",
				 "unfinished calls count for the time that was seen" },
		[SCALED] = { NO_OBSTACLE, "scaled",
			     "a judged counter was multiplexed, so it is an estimate. Count fewer events" },
		[SPARSE] = { NO_OBSTACLE, "few-samples",
			     "under 100 samples in a run, so chance alone makes 10% or more. Record for longer, or with --durations and judge time" },
	};
	const struct region *first[NR_TRAITS] = { 0 };
	size_t counts[NR_TRAITS] = { 0 };
	bool any_judged = false;

	for_each(region, comparison->outcome.regions) {
		bool has[NR_TRAITS] = { 0 };

		if (!region->judged)
			continue;
		find_traits(has, comparison, region);
		for (int trait = 0; trait < NR_TRAITS; trait++) {
			if (has[trait] && !counts[trait]++)
				first[trait] = region;
		}
		any_judged |= is_compared(&comparison->outcome, region);
	}
	for (int trait = 0; trait < NR_TRAITS; trait++) {
		char *path = first[trait] ? path_text(first[trait]->path) : NULL;

		if (counts[trait] == 1)
			remark(comparison, traits[trait].obstacle, traits[trait].id, "%s: %s", path,
			       traits[trait].text);
		else if (counts[trait])
			remark(comparison, traits[trait].obstacle, traits[trait].id,
			       "%s, and %zu more: %s", path, counts[trait] - 1, traits[trait].text);
		free(path);
	}
	if (!any_judged)
		remark(comparison, INCOMPLETE, "nothing-judged",
		       "no region has a judged metric on both sides. Measure both alike, with --by-region");
}

/* perf's header has only the first part of what a run says of its CPU. */
static void on_fact(struct comparison *comparison, size_t fact)
{
	const char *first = NULL;

	for (int age = 0; age < NR_AGES; age++) {
		for_each(run, comparison->sides[age].runs) {
			const char *text = run->machine[fact];

			first = first ?: text;
			if (!text || equal(first, text) ||
			    (equal(machine_facts[fact], "cpu") &&
			     (starts_with(first, text) || starts_with(text, first))))
				continue;
			remark(comparison, NO_OBSTACLE, "machine",
			       "the runs differ in their machine's %s: %s, and %s",
			       machine_facts[fact], first, text);
			return;
		}
	}
}

static bool knows_machine(const struct side_run *run)
{
	for (size_t fact = 0; fact < NR_MACHINE_FACTS; fact++) {
		if (run->machine[fact])
			return true;
	}
	return false;
}

static void on_side(struct comparison *comparison, enum age age)
{
	const struct side *side = &comparison->sides[age], *other = &comparison->sides[!age];
	bool repeats = false, no_machine = false;

	for (size_t i = 0; i < side->metrics.count; i++) {
		const char *metric = side->metrics.list[i];

		if (metric_is_usual(metric) && !words_have(&other->metrics, metric))
			remark(comparison, NO_OBSTACLE, "events", "only the %s side has %s",
			       age_name(age), metric);
	}
	for_each(run, side->runs) {
		repeats |= run->repeats != 1;
		no_machine |= !knows_machine(run);
	}
	if (no_machine)
		remark(comparison, NO_OBSTACLE, "machine",
		       "the %s side does not say on which machine it ran", age_name(age));
	if (repeats)
		remark(comparison, NO_OBSTACLE, "repeats",
		       "on the %s side, a file of stat -r has only the mean, and counts as one run. Give each run a file",
		       age_name(age));
}

static void on_functions(struct comparison *comparison, enum age age)
{
	const struct side *side = &sampled_sides(comparison)[age];
	const char *name = functions_event(comparison);
	const struct sampled_event *event = name ? side_event(side, name) : NULL;

	if (event && !functions_are_listed(side, name))
		remark(comparison, NO_OBSTACLE, "functions",
		       "the %s side lists only its top functions, so none is named. Save it with --top=1000000",
		       age_name(age));
	else if (event && event->unnamed > MUCH_UNNAMED * event->all)
		remark(comparison, NO_OBSTACLE, "symbols",
		       "%.0f%% of the %s side's samples have no symbol. Keep its programs unstripped, or save it as JSON where it was recorded",
		       100 * event->unnamed / event->all, age_name(age));
}

static void on_method(struct comparison *comparison)
{
	const struct outcome *outcome = &comparison->outcome;

	if (outcome->few_runs && (!comparison->guards || words_have(&comparison->allowed, "noise")))
		remark(comparison, NO_OBSTACLE, "noise",
		       "%s. To judge it, give folders of %zu runs or more, or use perfgate compare",
		       has_one_run_a_side(comparison) ?
			       "with one run a side, the noise is unknown, and any change may be chance" :
			       "these are too few runs to rule chance out, so a change counts if all new runs lie beyond all old ones",
		       runs_for_bound(outcome->low_risk));
	if (!outcome->per_call)
		remark(comparison, NO_OBSTACLE, "per-run",
		       "calls were not counted, so figures are for a whole run. Use stat --by-region, or record --durations");
	if (comparison->sides[OLD].has_profiles != comparison->sides[NEW].has_profiles)
		remark(comparison, NO_OBSTACLE, "kinds",
		       "one side is a profile and the other is not, so their overheads differ. Measure both alike");
}

static void on_selection(struct comparison *comparison)
{
	bool alike = true;

	for (int age = 0; age < NR_AGES; age++) {
		for_each(run, comparison->sides[age].runs)
			alike &= equal(run->selection, comparison->sides[OLD].runs[0].selection);
	}
	if (!alike)
		remark(comparison, SPOILED, "selection",
		       "the runs were measured or saved with different --region options, so the regions around those differ. Measure both alike");
}

void remarks_add(struct comparison *comparison)
{
	on_method(comparison);
	on_selection(comparison);
	for (size_t fact = 0; fact < NR_MACHINE_FACTS; fact++)
		on_fact(comparison, fact);
	for (int age = 0; age < NR_AGES; age++) {
		on_side(comparison, age);
		on_functions(comparison, age);
		on_warnings(comparison, &comparison->sides[age]);
	}
	on_regions(comparison);
}

void remarks_add_on_profiles(struct comparison *comparison, const char *trouble)
{
	for (int age = 0; age < NR_AGES; age++)
		on_functions(comparison, age);
	if (trouble)
		remark(comparison, NO_OBSTACLE, "no-cause", "%s", trouble);
}

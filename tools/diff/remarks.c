// SPDX-License-Identifier: MIT
/* What stands in the way of a verdict, and what a reader should know beside it. */
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "diff/causes.h"
#include "diff/remarks.h"
#include "report/input.h"
#include "util/util.h"

#define MUCH_UNNAMED 0.25
#define FEW_SAMPLES 100
/* A region with fewer in a run can have none in the next, by chance. */
#define SAMPLES_TO_MISS 10

/* These warnings leave the figures of regions as they are. Any other, known or not, spoils them. */
static const char *const harmless[] = { "return-probe",	   "user-stacks-only", "overhead-unknown",
					"unnamed-counter", "ungated-time",     "ungated-off-cpu",
					"no-counters",	   "changed-program" };

static enum obstacle worst;

static void PRINTF(4, 5) remark(struct comparison *comparison, enum obstacle obstacle,
				const char *id, const char *format, ...)
{
	va_list args;
	char *message;

	va_start(args, format);
	if (vasprintf(&message, format, args) < 0)
		die("out of memory");
	va_end(args);
	obstacle = words_have(&comparison->allowed, id) ? NO_OBSTACLE : obstacle;
	worst = obstacle > worst ? obstacle : worst;
	put_element(json_object_get(comparison->result, obstacle ? "obstacles" : "notes"),
		    warning_json(id, message));
	free(message);
}

static void on_warnings(struct comparison *comparison, const struct side *side)
{
	json_t *warning;
	size_t i;

	json_array_foreach(side->warnings, i, warning) {
		const char *id = text_member(warning, "id");
		enum obstacle obstacle = SPOILED;

		for (size_t j = 0; j < ARRAY_SIZE(harmless); j++)
			obstacle = equal(id, harmless[j]) ? NO_OBSTACLE : obstacle;
		remark(comparison, obstacle, id, "%s", text_member(warning, "message"));
	}
}

/* The regions that something is true of, and the first of them. */
struct finding {
	size_t count;
	char *first;
};

static void note_if(struct finding *finding, bool holds, const json_t *region)
{
	if (holds && !finding->count++)
		finding->first = path_text(json_object_get(region, "path"));
}

static void on_finding(struct comparison *comparison, struct finding *finding,
		       enum obstacle obstacle, const char *id, const char *text)
{
	if (finding->count == 1)
		remark(comparison, obstacle, id, "%s: %s", finding->first, text);
	else if (finding->count)
		remark(comparison, obstacle, id, "%s, and %zu more: %s", finding->first,
		       finding->count - 1, text);
	free(finding->first);
}

enum trait {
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

static void find_traits_of_row(bool *has, const json_t *row, const char *metric)
{
	json_t *counter = json_object_get(json_object_get(row, "counters"), metric);
	json_t *figure =
		metric_is_time(metric) ? counter ?: json_object_get(row, "time_ns") : counter;

	has[OVERHEAD] |= number_member(figure, "overhead") > number_member(figure, "total") / 10;
	has[UNFINISHED] |= number_member(row, "unfinished") > number_member(row, "calls") / 100;
	has[SCALED] |= number_member(counter, "running_percent") < 100;
	has[SPARSE] |= number_member(json_object_get(json_object_get(row, "samples"), metric),
				     "total") < FEW_SAMPLES;
}

static bool may_be_unsampled(const struct comparison *comparison, const json_t *runs)
{
	const char *event = causes_event(comparison);

	return event && !comparison->sides[NEW].has_calls &&
	       side_samples(runs, event) < SAMPLES_TO_MISS * (double)json_array_size(runs);
}

/* A region that most old runs lacked comes and goes by itself. */
static void find_traits(bool *has, const struct comparison *comparison, const json_t *region)
{
	bool in_both = equal(text_member(region, "status"), "both");

	for (int age = 0; age < NR_AGES; age++) {
		const struct side *side = &comparison->sides[age];
		json_t *runs = side_runs(side, json_object_get(region, "path"));
		size_t count = json_array_size(runs);

		if (age == OLD && !in_both && 2 * count > json_array_size(side->reports))
			has[may_be_unsampled(comparison, runs) ? UNSAMPLED : VANISHED] = true;
		has[PATCHY] |= in_both && count < json_array_size(side->reports);
		for (char **metric = comparison->metrics.list; in_both && *metric; metric++) {
			const json_t *entry = region_metric(region, *metric);

			has[UNMEASURED] |= isnan(number_member(entry, "old")) !=
					   isnan(number_member(entry, "new"));
			for (size_t i = 0; i < count; i++) {
				const json_t *run = json_array_get(runs, i);

				find_traits_of_row(has, json_object_get(run, "row"), *metric);
				has[UNMEASURED] |= json_is_null(
					json_object_get(json_object_get(run, "amounts"), *metric));
			}
		}
	}
}

static void on_regions(struct comparison *comparison)
{
	static const struct {
		enum obstacle obstacle;
		const char *id, *text;
	} traits[] = {
		[VANISHED] = { INCOMPLETE, "vanished",
			       "gone from the new side. If that is intended, make a new baseline" },
		[UNSAMPLED] = { NO_OBSTACLE, "unsampled",
				"has no sample on the new side, and had too few to tell whether it still ran. Record with --durations" },
		[UNMEASURED] = { INCOMPLETE, "unmeasured",
				 "a judged metric was not measured in every run. Measure both sides alike, with few enough counters" },
		[PATCHY] = { NO_OBSTACLE, "patchy", "in only some runs, and judged by those" },
		[OVERHEAD] = { NO_OBSTACLE, "overhead",
			       "over a tenth is the cost of the boundaries, so a change looks smaller than it is" },
		[UNFINISHED] = { NO_OBSTACLE, "unfinished",
				 "unfinished calls count for the time that was seen" },
		[SCALED] = { NO_OBSTACLE, "scaled",
			     "a judged counter was multiplexed, so it is an estimate. Count fewer events" },
		[SPARSE] = { NO_OBSTACLE, "few-samples",
			     "under 100 samples in a run, so chance alone makes 10% or more. Record for longer, or with --durations and judge time" },
	};
	struct finding findings[NR_TRAITS] = { 0 };
	bool any_judged = false;
	json_t *region;
	size_t i;

	json_array_foreach(json_object_get(comparison->result, "regions"), i, region) {
		bool has[NR_TRAITS] = { 0 };

		if (!region_is_judged(region))
			continue;
		find_traits(has, comparison, region);
		for (int trait = 0; trait < NR_TRAITS; trait++)
			note_if(&findings[trait], has[trait], region);
		for (char **metric = comparison->metrics.list; *metric; metric++)
			any_judged |=
				text_member(region_metric(region, *metric), "judgement") != NULL;
	}
	for (int trait = 0; trait < NR_TRAITS; trait++)
		on_finding(comparison, &findings[trait], traits[trait].obstacle, traits[trait].id,
			   traits[trait].text);
	if (!any_judged)
		remark(comparison, INCOMPLETE, "nothing-judged",
		       "no region has a judged metric on both sides. Measure both alike, with --by-region");
}

static char *fact_text(const json_t *value)
{
	return json_is_string(value) ? formatted("%s", json_string_value(value)) :
				       formatted("%g", json_number_value(value));
}

/* perf's header has only the first part of what a run says of its CPU. */
static void on_fact(struct comparison *comparison, const char *key)
{
	char *first = NULL;
	json_t *report;
	size_t i;

	for (int age = 0; age < NR_AGES; age++) {
		json_array_foreach(comparison->sides[age].reports, i, report) {
			json_t *value = json_object_get(
				json_object_get(report_run(report), "machine"), key);
			char *text = value ? fact_text(value) : NULL;
			bool differs = first && text && !equal(first, text) &&
				       !(equal(key, "cpu") &&
					 (starts_with(first, text) || starts_with(text, first)));

			if (differs)
				remark(comparison, NO_OBSTACLE, "machine",
				       "the runs differ in their machine's %s: %s, and %s", key,
				       first, text);
			if (first)
				free(text);
			first = first ?: text;
			if (differs)
				goto out;
		}
	}
out:
	free(first);
}

static void on_side(struct comparison *comparison, enum age age)
{
	const struct side *side = &comparison->sides[age], *other = &comparison->sides[!age];
	json_t *metrics = metrics_in_order(side->metrics), *item;
	const char *event = causes_event(comparison), *name = age_name(age);
	bool repeats = false, no_machine = false;
	size_t i;

	json_array_foreach(metrics, i, item) {
		const char *metric = json_string_value(item);

		if (metric_is_usual(metric) && !json_object_get(other->metrics, metric))
			remark(comparison, NO_OBSTACLE, "events", "only the %s side has %s", name,
			       metric);
	}
	json_decref(metrics);
	json_array_foreach(side->reports, i, item) {
		repeats |= report_repeats(item) != 1;
		no_machine |= !json_object_get(report_run(item), "machine");
	}
	if (no_machine)
		remark(comparison, NO_OBSTACLE, "machine",
		       "the %s side does not say on which machine it ran", name);
	if (repeats)
		remark(comparison, NO_OBSTACLE, "repeats",
		       "on the %s side, a file of stat -r has only the mean, and counts as one run. Give each run a file",
		       name);
	if (event && causes_unlisted(side, event))
		remark(comparison, NO_OBSTACLE, "functions",
		       "the %s side lists only its top functions, so none is named. Save it with --top=1000000",
		       name);
	else if (event && causes_unnamed(side, event) > MUCH_UNNAMED)
		remark(comparison, NO_OBSTACLE, "symbols",
		       "%.0f%% of the %s side's samples have no symbol. Keep its programs, or save it as JSON where it was recorded",
		       100 * causes_unnamed(side, event), name);
}

static void on_method(struct comparison *comparison)
{
	const char *noise = text_member(comparison->result, "noise");
	double needed = number_member(comparison->result, "runs_needed");

	if (equal(noise, "unknown"))
		remark(comparison, NO_OBSTACLE, "noise",
		       "with one run a side, the noise is unknown, and any change may be chance. To judge it, give folders of %.0f runs or more",
		       needed);
	if (equal(noise, "rough"))
		remark(comparison, NO_OBSTACLE, "noise",
		       "these are too few runs to rule chance out, so a change counts if all new runs lie beyond all old ones. Give folders of %.0f runs or more",
		       needed);
	if (!comparison->per_call)
		remark(comparison, NO_OBSTACLE, "per-run",
		       "calls were not counted, so figures are for a whole run. Use stat --by-region, or record --durations");
	if (comparison->sides[OLD].has_profiles != comparison->sides[NEW].has_profiles)
		remark(comparison, NO_OBSTACLE, "kinds",
		       "one side is a profile and the other is not, so their overheads differ. Measure both alike");
}

static bool has_all(const json_t *list, const json_t *names)
{
	size_t found = 0;

	for (size_t i = 0; i < json_array_size(names); i++) {
		for (size_t j = 0; found == i && j < json_array_size(list); j++)
			found += json_equal(json_array_get(names, i), json_array_get(list, j));
	}
	return found == json_array_size(names);
}

static bool selects_alike(json_t *one, json_t *other)
{
	json_t *names = json_object_get(one, "selected"),
	       *others = json_object_get(other, "selected");

	return has_all(names, others) && has_all(others, names);
}

/* Both a run and a report of its profile can have had --region. */
static void on_selection(struct comparison *comparison)
{
	json_t *first = json_array_get(comparison->sides[OLD].reports, 0), *report;
	bool alike = true;
	size_t i;

	for (int age = 0; age < NR_AGES; age++) {
		json_array_foreach(comparison->sides[age].reports, i, report)
			alike &= selects_alike(report_run(first), report_run(report)) &&
				 selects_alike(first == report_run(first) ? NULL : first,
					       report == report_run(report) ? NULL : report);
	}
	if (!alike)
		remark(comparison, SPOILED, "selection",
		       "the runs were measured or saved with different --region options, so the regions around those differ. Measure both alike");
}

enum obstacle remarks_add(struct comparison *comparison)
{
	static const char *const facts[] = { "arch", "cpu", "cpus", "kernel", "host" };

	put_member(comparison->result, "obstacles", json_array());
	put_member(comparison->result, "notes", json_array());
	on_method(comparison);
	on_selection(comparison);
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		on_fact(comparison, facts[i]);
	for (int age = 0; age < NR_AGES; age++) {
		on_side(comparison, age);
		on_warnings(comparison, &comparison->sides[age]);
	}
	on_regions(comparison);
	return worst;
}

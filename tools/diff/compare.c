// SPDX-License-Identifier: MIT
/* Judges each region's change. docs/diff.md gives the rules. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diff/causes.h"
#include "diff/compare.h"
#include "diff/remarks.h"
#include "report/tally.h"
#include "rows/figures.h"
#include "util/escape.h"
#include "util/util.h"

/* How often a whole comparison of equal builds may find a difference. */
#define FALSE_ALARMS 0.05
/* Rounding must not decide about a change of exactly the limit, or about the least chance. */
#define SLACK 1e-9

static bool both_have(const struct comparison *comparison, const char *metric)
{
	return json_object_get(comparison->sides[OLD].metrics, metric) &&
	       json_object_get(comparison->sides[NEW].metrics, metric);
}

static _Noreturn void die_of_metric(json_t *known, const char *metric)
{
	char *names = allocated(json_dumps(known, 0));

	die("neither side has the metric '%s'. They have: %s", escaped(metric, ""), names);
}

static void choose_metrics(struct comparison *comparison)
{
	json_t *set = json_copy(comparison->sides[OLD].metrics), *all, *name;
	json_t *shown = put_member(comparison->result, "metrics", json_array());
	size_t i;

	json_object_update(set, comparison->sides[NEW].metrics);
	all = metrics_in_order(set);
	for (i = 0; i < comparison->metrics.count; i++) {
		if (!json_object_get(set, comparison->metrics.list[i]))
			die_of_metric(all, comparison->metrics.list[i]);
	}
	if (!comparison->metrics.count)
		words_add(&comparison->metrics, both_have(comparison, "time") ? "time" :
						causes_event(comparison)      ?:
										"time");
	json_array_foreach(all, i, name) {
		const char *metric = json_string_value(name);
		bool judged = words_have(&comparison->metrics, metric);

		if (judged || (both_have(comparison, metric) &&
			       (metric_is_usual(metric) || equal(metric, "calls"))))
			put_element(shown,
				    json_pack("{s:O, s:s, s:b, s:b}", "name", name, "unit",
					      metric_is_time(metric) ? "ns" : "count", "per_call",
					      comparison->per_call && metric_adds_up(metric),
					      "judged", judged));
	}
	json_decref(all);
	json_decref(set);
}

static const char *last_name(const json_t *path)
{
	return json_string_value(json_array_get(path, json_array_size(path) - 1));
}

static void add_region(struct comparison *comparison, json_t *path)
{
	size_t old = json_array_size(side_runs(&comparison->sides[OLD], path));
	size_t new = json_array_size(side_runs(&comparison->sides[NEW], path));

	if (old || new)
		put_element(json_object_get(comparison->result, "regions"),
			    json_pack("{s:o, s:s, s:b, s:{s:i, s:i}, s:{}}", "path",
				      json_copy(path), "status",
				      old && new ? "both" :
				      old	 ? "gone" :
						   "new",
				      "judged",
				      !comparison->regions.count ||
					      words_have(&comparison->regions, last_name(path)),
				      "runs", "old", (int)old, "new", (int)new, "metrics"));
}

static void add_regions(struct comparison *comparison, struct tally *outer, json_t *path)
{
	tally_sort(outer);
	for (size_t i = 0; i < outer->count; i++) {
		put_element(path, text_json(outer->parts[i]->name));
		add_region(comparison, path);
		add_regions(comparison, outer->parts[i], path);
		json_array_remove(path, json_array_size(path) - 1);
	}
}

/* Outer before inner, and the largest first. */
static void list_regions(struct comparison *comparison)
{
	json_t *path = json_array(), *region, *name;
	struct tally tree = { 0 }, names = { 0 };
	struct values values;
	const char *key;
	size_t i;

	for (int age = 0; age < NR_AGES; age++) {
		json_object_foreach(comparison->sides[age].regions, key, region) {
			struct tally *node = &tree;

			json_array_foreach(json_object_get(region, "path"), i, name)
				node = tally_part(node, json_string_value(name));
			side_values(&values, json_object_get(region, "runs"),
				    comparison->metrics.list[0], false);
			node->total.period =
				(uint64_t)fmin(fmax(values_median(&values), 0), 0x1p63);
			tally_part(&names, node->name);
		}
	}
	for (i = 0; i < comparison->regions.count; i++) {
		if (!tally_find(&names, comparison->regions.list[i]))
			die("neither side has a region named '%s'. Give one name, without its path; leave --region out to see them all",
			    escaped(comparison->regions.list[i], ""));
	}
	put_member(comparison->result, "regions", json_array());
	add_regions(comparison, &tree, path);
	json_decref(path);
	tally_clear(&tree);
	tally_clear(&names);
}

static json_t *finite_json(double number)
{
	return isfinite(number) ? number_json(number) : json_null();
}

/* Too few runs cannot show the noise, but a number of samples has one that is known. */
static bool is_within_sampling(const struct comparison *comparison, const json_t *path,
			       const char *metric, const double *medians)
{
	double variance = 0;

	if (equal(text_member(comparison->result, "noise"), "judged"))
		return false;
	for (int age = 0; age < NR_AGES; age++) {
		double samples = side_samples(side_runs(&comparison->sides[age], path), metric);

		variance += samples ? medians[age] * medians[age] / samples : 0;
	}
	return fabs(medians[NEW] - medians[OLD]) < SAMPLING_DEVIATIONS * sqrt(variance);
}

static json_t *judge_metric(const struct comparison *comparison, const json_t *path,
			    const char *metric, double level)
{
	struct values values[NR_AGES];
	double medians[NR_AGES], change, chance;
	json_t *entry = json_object();
	bool significant;

	for (int age = 0; age < NR_AGES; age++) {
		side_values(&values[age], side_runs(&comparison->sides[age], path), metric,
			    comparison->per_call);
		medians[age] = values_median(&values[age]);
		put_member(entry, age_name(age), finite_json(medians[age]));
	}
	if (!values[OLD].count || !values[NEW].count)
		return entry;
	change = medians[NEW] == medians[OLD] ? 0 : medians[NEW] / medians[OLD] - 1;
	chance = chance_of_difference(&values[OLD], &values[NEW]);
	significant = chance <=
		      fmax(level, least_chance(values[OLD].count, values[NEW].count)) * (1 + SLACK);
	significant &= !is_within_sampling(comparison, path, metric, medians);
	put_member(entry, "change_percent", finite_json(100 * change));
	put_member(entry, "p",
		   values[OLD].count + values[NEW].count > 2 ? json_real(chance) : json_null());
	put_member(entry, "judgement",
		   text_json(fabs(change) <= comparison->limit + SLACK ? "within" :
			     !significant			       ? "noise" :
			     change > 0				       ? "higher" :
									 "lower"));
	return entry;
}

/* Each of many tests gets a part of the false alarms, which is Bonferroni's rule. */
static void judge_regions(struct comparison *comparison)
{
	json_t *regions = json_object_get(comparison->result, "regions"), *region, *metric;
	size_t old = json_array_size(comparison->sides[OLD].reports);
	size_t new = json_array_size(comparison->sides[NEW].reports);
	size_t tests = 0, enough = 2, i, j;
	double level;

	json_array_foreach(regions, i, region) {
		if (region_is_judged(region) && equal(text_member(region, "status"), "both"))
			tests += comparison->metrics.count;
	}
	level = FALSE_ALARMS / (double)(tests ?: 1);
	while (least_chance(enough, enough) > level)
		enough++;
	put_member(comparison->result, "significance_level", json_real(level));
	put_member(comparison->result, "runs_needed", count_json(enough));
	put_member(comparison->result, "noise",
		   text_json(old + new == 2		    ? "unknown" :
			     least_chance(old, new) > level ? "rough" :
							      "judged"));
	json_array_foreach(regions, i, region) {
		json_array_foreach(json_object_get(comparison->result, "metrics"), j, metric) {
			const char *name = text_member(metric, "name");

			put_member(json_object_get(region, "metrics"), name,
				   judge_metric(comparison, json_object_get(region, "path"), name,
						level));
		}
	}
}

static double new_calls(const struct comparison *comparison, const json_t *region)
{
	return comparison->per_call ? number_member(region_metric(region, "calls"), "new") : 1;
}

static double difference(const json_t *entry)
{
	return number_member(entry, "new") - number_member(entry, "old");
}

/* A region is not blamed for what the regions inside it are blamed for. Those come later in the list. */
static void find_inherited(struct comparison *comparison, size_t index, const char *metric)
{
	json_t *regions = json_object_get(comparison->result, "regions");
	json_t *region = json_array_get(regions, index), *entry = region_metric(region, metric);
	const char *judgement = text_member(entry, "judgement");
	double own = difference(entry), sign = own > 0 ? 1 : -1;

	if (!metric_adds_up(metric) || (!equal(judgement, "higher") && !equal(judgement, "lower")))
		return;
	for (size_t i = index + 1, end = regions_end(regions, index); i < end; i++) {
		json_t *inner = json_array_get(regions, i), *its = region_metric(inner, metric);

		if (!region_is_judged(inner) || !equal(text_member(its, "judgement"), judgement))
			continue;
		own -= difference(its) * new_calls(comparison, inner) /
		       new_calls(comparison, region);
		i = regions_end(regions, i) - 1;
	}
	if (sign * own <= comparison->limit * number_member(entry, "old"))
		put_member(entry, "judgement", text_json("inherited"));
}

/* Returns how many regions have regressed. */
static size_t blame(struct comparison *comparison)
{
	json_t *regions = json_object_get(comparison->result, "regions"), *region, *metric;
	size_t count = 0, i, j;

	json_array_foreach(regions, i, region) {
		bool regressed = false, changed = false;

		json_array_foreach(json_object_get(comparison->result, "metrics"), j, metric)
			find_inherited(comparison, i, text_member(metric, "name"));
		for (j = 0; region_is_judged(region) && j < comparison->metrics.count; j++) {
			const char *judgement = text_member(
				region_metric(region, comparison->metrics.list[j]), "judgement");

			regressed |= equal(judgement, "higher");
			changed |= regressed || equal(judgement, "lower");
		}
		put_member(region, "regressed", json_boolean(comparison->guards && regressed));
		if (changed)
			put_member(region, "causes", causes_json(comparison, i));
		count += regressed;
	}
	return count;
}

int compare(struct comparison *comparison)
{
	static const char *const verdicts[] = { [EXIT_SUCCESS] = "pass",
						[EXIT_REGRESSION] = "regression",
						[EXIT_NO_VERDICT] = "unknown" };
	json_t *result = comparison->result = json_object();
	int status = EXIT_SUCCESS;
	enum obstacle worst;
	size_t regressions;

	comparison->per_call = comparison->sides[OLD].has_calls && comparison->sides[NEW].has_calls;
	put_member(result, "format", count_json(JSON_FORMAT));
	put_member(result, "version", text_json(perfgate_version()));
	put_member(result, "verdict", json_null());
	put_member(result, "limit_percent", number_json(rint(1e8 * comparison->limit) / 1e6));
	for (int age = 0; age < NR_AGES; age++)
		put_member(result, age_name(age),
			   json_pack("{s:o, s:i}", "path", text_json(comparison->sides[age].path),
				     "runs", (int)json_array_size(comparison->sides[age].reports)));
	choose_metrics(comparison);
	list_regions(comparison);
	judge_regions(comparison);
	regressions = blame(comparison);
	worst = remarks_add(comparison);
	if (!comparison->guards)
		return status;
	if (regressions && worst != SPOILED)
		status = EXIT_REGRESSION;
	else if (worst != NO_OBSTACLE)
		status = EXIT_NO_VERDICT;
	put_member(result, "verdict", text_json(verdicts[status]));
	return status;
}

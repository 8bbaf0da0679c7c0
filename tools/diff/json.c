// SPDX-License-Identifier: MIT
/* A comparison for programs. */
#include <math.h>

#include <perfgate.h>

#include "diff/intervals.h"
#include "diff/print.h"

static json_t *finite_json(double number)
{
	return isfinite(number) ? number_json(number) : json_null();
}

static json_t *change_json(const struct comparison *comparison, const struct region *region,
			   const struct metric *metric)
{
	static const char *const judgements[] = { [WITHIN] = "within",
						  [NOISE] = "noise",
						  [HIGHER] = "higher",
						  [LOWER] = "lower",
						  [INHERITED] = "inherited" };
	const struct change *change = change_of(&comparison->outcome, region, metric);
	struct values values[NR_AGES];
	json_t *object = json_object();

	for (int age = 0; age < NR_AGES; age++) {
		put_member(object, age_name(age), finite_json(change->medians[age]));
		side_values(&values[age], region->sides[age], metric->name,
			    comparison->outcome.per_call);
	}
	if (!change->judgement)
		return object;
	put_member(object, "change_percent", finite_json(100 * change->estimate));
	put_member(object, "low_percent", finite_json(100 * change->low));
	put_member(object, "high_percent", finite_json(100 * change->high));
	put_member(object, "p",
		   values[OLD].count + values[NEW].count > 2 ?
			   json_real(chance_of_difference(&values[OLD], &values[NEW])) :
			   json_null());
	put_member(object, "judgement", text_json(judgements[change->judgement]));
	return object;
}

static json_t *cause_json(const struct cause *cause)
{
	json_t *object = allocated(json_pack("{s:s}", "kind", cause->kind));

	if (cause->name) {
		put_member(object, "name", text_json(cause->name));
		put_member(object, "file", text_json(cause->file));
	}
	if (cause->source) {
		put_member(object, "source", text_json(cause->source));
		put_member(object, "line", count_json(cause->line));
	}
	if (cause->inlined)
		put_member(object, "inlined", text_json(cause->inlined));
	put_member(object, "metric", text_json(cause->metric));
	for (int age = 0; age < NR_AGES; age++)
		put_member(object, age_name(age), number_json(cause->amounts[age]));
	if (cause->during_wait)
		put_member(object, "during_wait", json_true());
	put_member(object, "certain", json_boolean(cause->certain));
	return object;
}

static json_t *region_json(const struct comparison *comparison, const struct region *region)
{
	json_t *object = allocated(json_pack(
		"{s:o, s:s, s:b, s:{s:i, s:i}, s:{}, s:b}", "path", words_json(region->path->list),
		"status",
		region_is_in_both(region) ? "both" :
		region->sides[OLD]	  ? "gone" :
					    "new",
		"judged", region->judged, "runs", "old", (int)side_runs(region->sides[OLD]), "new",
		(int)side_runs(region->sides[NEW]), "metrics", "regressed", region->regressed));
	json_t *causes = region->changed ? put_member(object, "causes", json_array()) : NULL;

	for_each(metric, comparison->outcome.metrics)
		put_named(json_object_get(object, "metrics"), metric->name,
			  change_json(comparison, region, metric));
	for_each(cause, region->causes)
		put_element(causes, cause_json(cause));
	return object;
}

static void add_method(json_t *result, const struct comparison *comparison)
{
	const struct outcome *outcome = &comparison->outcome;
	bool in_doubt = comparison->guards && outcome->doubt.regions;

	put_member(result, "significance_level", json_real(2 * outcome->low_risk));
	put_member(result, "runs_needed", count_json(runs_for_bound(outcome->low_risk)));
	put_member(result, "noise",
		   text_json(has_one_run_a_side(comparison) ? "unknown" :
			     outcome->few_runs		    ? "rough" :
							      "judged"));
	put_member(result, "detectable_percent",
		   in_doubt ? finite_json(100 * outcome->doubt.detectable) : json_null());
	put_member(result, "more_runs", count_json(in_doubt ? outcome->doubt.more_runs : 0));
}

void print_diff_as_json(const struct comparison *comparison)
{
	static const char *const verdicts[] = { [EXIT_SUCCESS] = "pass",
						[EXIT_REGRESSION] = "regression",
						[EXIT_NO_VERDICT] = "unknown" };
	const struct outcome *outcome = &comparison->outcome;
	json_t *result = json_object(), *list, *notes;

	put_member(result, "format", count_json(JSON_FORMAT));
	put_member(result, "version", text_json(perfgate_version()));
	put_member(result, "verdict",
		   text_json(comparison->guards ? verdicts[outcome->status] : NULL));
	put_member(result, "limit_percent", number_json(rint(1e8 * comparison->limit) / 1e6));
	for (int age = 0; age < NR_AGES; age++)
		put_member(result, age_name(age),
			   json_pack("{s:o, s:i}", "path", text_json(comparison->sides[age].path),
				     "runs", (int)arrlen(comparison->sides[age].runs)));
	add_method(result, comparison);
	list = put_member(result, "metrics", json_array());
	for_each(metric, outcome->metrics)
		put_element(list,
			    json_pack("{s:o, s:s, s:b, s:b}", "name", text_json(metric->name),
				      "unit", metric_is_time(metric->name) ? "ns" : "count",
				      "per_call", outcome->per_call && metric_adds_up(metric->name),
				      "judged", metric->role != SHOWN));
	list = put_member(result, "regions", json_array());
	for_each(region, outcome->regions)
		put_element(list, region_json(comparison, region));
	list = put_member(result, "obstacles", json_array());
	notes = put_member(result, "notes", json_array());
	for_each(remark, outcome->remarks)
		put_element(remark->obstacle ? list : notes,
			    warning_json(remark->id, remark->message));
	print_and_free_json(stdout, result);
}

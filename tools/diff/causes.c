// SPDX-License-Identifier: MIT
/* Finds the functions and waits behind a region's change. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diff/causes.h"
#include "report/function_names.h"
#include "rows/figures.h"
#include "symbol/names.h"
#include "util/numbering.h"
#include "util/util.h"

#define MOST_CAUSES 3
/* A cause is worth a line if it is at least this much of the largest. */
#define LEAST_SHARE 0.2

struct cause {
	const char *kind, *name, *file, *metric;
	double amounts[NR_AGES]; /* for each call, or each run */
	double variance;
	double weight; /* its part in the region's change; negative if it went the other way */
};

/* The functions that share a short name. */
struct overloads {
	size_t count;
	size_t unmatched[NR_AGES]; /* those that only one side has */
	struct cause *last_unmatched[NR_AGES];
	struct cause *joined; /* all of those together, if they are taken for one function */
};

struct search {
	const struct comparison *comparison;
	const char *event;
	struct numbering names, short_names;
	struct cause *causes;
};

static int preference(const struct comparison *comparison, const char *event)
{
	return 2 * words_have(&comparison->metrics, event) +
	       (counter_is_clock(event) || strstr(event, "cycles"));
}

const char *causes_event(const struct comparison *comparison)
{
	const char *best = NULL, *event;
	json_t *sampled;

	json_object_foreach(comparison->sides[OLD].metrics, event, sampled) {
		if (json_is_true(sampled) &&
		    json_is_true(json_object_get(comparison->sides[NEW].metrics, event)) &&
		    (!best || (preference(comparison, event) - preference(comparison, best) ?:
				       strcmp(best, event)) > 0))
			best = event;
	}
	return best;
}

static json_t *of_event(const json_t *run, const char *key, const char *event)
{
	return json_object_get(json_object_get(json_object_get(run, "row"), key), event);
}

/* The periods of the listed functions with that name, or any, as a share of all. */
static double listed_share(const struct side *side, const char *event, const char *name)
{
	json_t *region, *run, *function;
	double listed = 0, all = 0;
	const char *key;
	size_t i, j;

	json_object_foreach(side->regions, key, region) {
		json_array_foreach(json_object_get(region, "runs"), i, run) {
			all += fmax(number_member(of_event(run, "period", event), "self"), 0);
			json_array_foreach(of_event(run, "functions", event), j, function) {
				if (!name || equal(name, text_member(function, "name")))
					listed += number_member(function, "period");
			}
		}
	}
	return all ? listed / all : !name;
}

double causes_unlisted(const struct side *side, const char *event)
{
	double share = 1 - listed_share(side, event, NULL);

	return share > 1e-9 ? share : 0;
}

double causes_unnamed(const struct side *side, const char *event)
{
	return listed_share(side, event, "[unknown]");
}

static struct cause *cause_for(struct search *search, const char *key)
{
	size_t count = search->names.texts.count, number = number_of(&search->names, key);

	if (number == count) {
		search->causes = grown(search->causes, count, sizeof(*search->causes));
		search->causes[number] = (struct cause){ .name = search->names.texts.list[number] };
	}
	return &search->causes[number];
}

/*
 * Builds differ in the copies that a compiler makes of a function, and demanglers in what they leave
 * out. The caller frees it.
 */
static char *comparable_name(const json_t *function)
{
	static const char *const copies[] = { ".constprop", ".isra",  ".part.",	 ".cold",
					      ".lto_priv",  ".llvm.", " [clone " };
	static const char *const asides[][2] = { { "(anonymous namespace)", "::" },
						 { "[abi:", "]" } };
	char *name = allocated(
		strdup(text_member(function, "signature") ?: text_member(function, "name")));
	char *start, *end;

	for (size_t i = 0; i < ARRAY_SIZE(copies); i++) {
		if (strstr(name, copies[i]))
			*strstr(name, copies[i]) = '\0';
	}
	for (size_t i = 0; i < ARRAY_SIZE(asides); i++) {
		while ((start = strstr(name, asides[i][0])) &&
		       (end = strstr(start, asides[i][1]))) {
			end += strlen(asides[i][1]);
			memmove(start, end, strlen(end) + 1);
		}
	}
	return name_from_rust(name);
}

/* Builds differ in the names of their files too, so those do not count. */
static void add_function(struct search *search, enum age age, const json_t *function, double calls)
{
	char *name = comparable_name(function);
	double amount = number_member(function, "period") / calls;
	struct cause *cause = cause_for(search, name);

	cause->kind = "function";
	cause->metric = search->event;
	cause->file = text_member(function, "file");
	cause->amounts[age] += amount;
	cause->variance += amount * amount / fmax(number_member(function, "samples"), 1);
	free(name);
}

static double sum_over_runs(const json_t *runs, const char *metric)
{
	struct values values;
	double sum = 0;

	side_values(&values, runs, metric, false);
	for (size_t i = 0; i < values.count; i++)
		sum += values.list[i];
	return sum;
}

static json_t *runs_at(const struct comparison *comparison, enum age age, size_t index)
{
	json_t *region = json_array_get(json_object_get(comparison->result, "regions"), index);

	return side_runs(&comparison->sides[age], json_object_get(region, "path"));
}

static void add_side(struct search *search, enum age age, size_t index)
{
	const struct comparison *comparison = search->comparison;
	size_t end = regions_end(json_object_get(comparison->result, "regions"), index), i, j;
	json_t *runs = runs_at(comparison, age, index), *run, *function;
	double calls =
		comparison->per_call ? sum_over_runs(runs, "calls") : (double)json_array_size(runs);

	for (size_t inner = index; search->event && calls && inner < end; inner++) {
		json_t *inner_runs = runs_at(comparison, age, inner);

		json_array_foreach(inner_runs, i, run) {
			json_array_foreach(of_event(run, "functions", search->event), j, function)
				add_function(search, age, function, calls);
		}
	}
	for (int kind = 0; comparison->per_call && calls && kind < PERFGATE_NR_WAITS; kind++) {
		char *key = formatted("\n%s", wait_name(kind));
		struct cause *cause = cause_for(search, key);

		cause->kind = wait_name(kind);
		cause->metric = "time";
		cause->amounts[age] = sum_over_runs(runs, wait_name(kind)) / calls;
		free(key);
	}
}

static bool is_only_of(const struct cause *cause, enum age age)
{
	return cause->amounts[age] && !cause->amounts[!age];
}

static size_t short_name_of(struct search *search, const struct cause *cause)
{
	char *name = function_short_name(cause->name);
	size_t number = number_of(&search->short_names, name);

	free(name);
	return number;
}

static bool are_one_function(const struct overloads *set, const char *short_name)
{
	for (int age = 0; age < NR_AGES; age++) {
		if (set->unmatched[age] == 1 && set->unmatched[!age] &&
		    (set->unmatched[!age] == 1 ||
		     equal(set->last_unmatched[age]->name, short_name)))
			return true;
	}
	return false;
}

static void join(struct overloads *set, struct cause *cause, const char *short_name)
{
	struct cause *joined = set->joined ?: cause;

	set->joined = joined;
	joined->name = short_name;
	if (joined == cause)
		return;
	for (int age = 0; age < NR_AGES; age++) {
		joined->amounts[age] += cause->amounts[age];
		cause->amounts[age] = 0;
	}
	joined->variance += cause->variance;
}

/*
 * Overloads are matched by their signatures. Where each side has one left over, that is a function
 * whose parameters have changed. A side that was saved without signatures has one name for them all.
 */
static void match_overloads(struct search *search)
{
	size_t count = search->names.texts.count;
	struct overloads *sets = allocated(calloc(count + 1, sizeof(*sets)));

	for (struct cause *cause = search->causes; cause < search->causes + count; cause++) {
		struct overloads *set = &sets[short_name_of(search, cause)];

		set->count++;
		for (int age = 0; age < NR_AGES; age++) {
			if (is_only_of(cause, age)) {
				set->unmatched[age]++;
				set->last_unmatched[age] = cause;
			}
		}
	}
	for (size_t i = 0; i < count; i++) {
		struct cause *cause = &search->causes[i];
		size_t number = short_name_of(search, cause);
		const char *short_name = search->short_names.texts.list[number];
		struct overloads *set = &sets[number];

		if ((is_only_of(cause, OLD) || is_only_of(cause, NEW)) &&
		    (set->joined || are_one_function(set, short_name)))
			join(set, cause, short_name);
		else if (set->count == 1)
			cause->name = short_name;
	}
	free(sets);
}

static int compare_weights(const void *a, const void *b)
{
	const struct cause *left = a, *right = b;

	return (left->weight < right->weight) - (left->weight > right->weight) ?:
		       strcmp(left->name, right->name);
}

static json_t *cause_json(const struct cause *cause)
{
	double difference = cause->amounts[NEW] - cause->amounts[OLD];
	json_t *object = json_pack("{s:s}", "kind", cause->kind);

	if (cause->file) {
		put_member(object, "name", text_json(cause->name));
		put_member(object, "file", text_json(cause->file));
	}
	put_member(object, "metric", text_json(cause->metric));
	for (int age = 0; age < NR_AGES; age++)
		put_member(object, age_name(age), number_json(cause->amounts[age]));
	put_member(object, "certain",
		   json_boolean(fabs(difference) > SAMPLING_DEVIATIONS * sqrt(cause->variance)));
	return object;
}

/* The first judged metric that is beyond the limit. */
static const char *changed_metric(const struct comparison *comparison, const json_t *region,
				  double *sign)
{
	for (char **metric = comparison->metrics.list;; metric++) {
		const char *judgement = text_member(region_metric(region, *metric), "judgement");

		*sign = equal(judgement, "higher") - equal(judgement, "lower");
		if (*sign)
			return *metric;
	}
}

/* So that cycles and waits can be ranked together, each is weighed as a share of the region's own. */
static double weigh(const struct cause *cause, const json_t *region, const char *metric)
{
	json_t *whole = region_metric(region, cause->metric);

	if (!cause->file && (!metric_is_time(metric) || counter_is_clock(metric)))
		return 0;
	if (counter_is_clock(cause->metric))
		whole = region_metric(region, "time") ?: whole;
	return (cause->amounts[NEW] - cause->amounts[OLD]) /
	       fmax(fmax(number_member(whole, "old"), number_member(whole, "new")), 1e-9);
}

json_t *causes_json(const struct comparison *comparison, size_t index)
{
	json_t *region = json_array_get(json_object_get(comparison->result, "regions"), index);
	struct search search = { comparison, .event = causes_event(comparison) };
	double sign, least;
	const char *metric = changed_metric(comparison, region, &sign);
	json_t *list = json_array(), *entry = region_metric(region, metric);
	size_t count;

	if (equal(metric, "calls"))
		return list;
	for (int age = 0; search.event && age < NR_AGES; age++)
		search.event = causes_unlisted(&comparison->sides[age], search.event) ?
				       NULL :
				       search.event;
	for (int age = 0; age < NR_AGES; age++)
		add_side(&search, age, index);
	match_overloads(&search);
	count = search.names.texts.count;
	for (size_t i = 0; i < count; i++)
		search.causes[i].weight = sign * weigh(&search.causes[i], region, metric);
	if (count)
		qsort(search.causes, count, sizeof(*search.causes), compare_weights);
	/* The first must itself be a fair part of the change. */
	least = LEAST_SHARE * LEAST_SHARE *
		(1 - fmin(number_member(entry, "old"), number_member(entry, "new")) /
			     fmax(number_member(entry, "old"), number_member(entry, "new")));
	for (size_t i = 0; i < count && i < MOST_CAUSES; i++) {
		if (search.causes[i].weight >= fmax(least, LEAST_SHARE * search.causes[0].weight))
			put_element(list, cause_json(&search.causes[i]));
	}
	free(search.causes);
	numbering_free(&search.names);
	numbering_free(&search.short_names);
	return list;
}

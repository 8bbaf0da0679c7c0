// SPDX-License-Identifier: MIT
/* Puts the figures of a result into words. */
#include <math.h>
#include <stdlib.h>

#include "diff/phrases.h"
#include "util/util.h"

static char *amount_text(double amount, const char *metric)
{
	static const char *const prefixes[] = { "", " k", " M", " G", " T" };
	size_t prefix = 0;

	if (isnan(amount))
		return formatted("-");
	if (metric_is_time(metric))
		return time_text(amount);
	if (fabs(amount) < 1e5)
		return formatted(fabs(amount) < 1000 ? "%.4g" : "%.0f", amount);
	for (; fabs(amount) >= 999.95 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
		amount /= 1000;
	return formatted("%.4g%s", amount, prefixes[prefix]);
}

static void add_cell(struct words *cells, char *text)
{
	words_add(cells, text);
	free(text);
}

static const char *remark_on(const json_t *metric, const json_t *region, const json_t *entry)
{
	const char *judgement = text_member(entry, "judgement");

	if (!equal(text_member(region, "status"), "both"))
		return text_member(region, "status");
	if (equal(judgement, "higher") && json_is_true(json_object_get(region, "regressed")) &&
	    json_is_true(json_object_get(metric, "judged")))
		return "REGRESSION";
	if (equal(judgement, "inherited"))
		return "from a region inside";
	if (equal(judgement, "noise"))
		return "within the noise";
	return !judgement || equal(judgement, "within") ? "" : judgement;
}

struct words phrase_cells(const json_t *result, const json_t *metric, const json_t *region)
{
	const char *name = text_member(metric, "name");
	const json_t *entry = region_metric(region, name);
	double change = number_member(entry, "change_percent"), chance = number_member(entry, "p");
	struct words cells = { 0 };

	if (!region) {
		words_add_until(
			&cells,
			(char *[]){ "old", "new", "change",
				    equal(text_member(result, "noise"), "unknown") ? "" : "p", "",
				    NULL },
			NULL);
		return cells;
	}
	for (int age = 0; age < NR_AGES; age++)
		add_cell(&cells, amount_text(number_member(entry, age_name(age)), name));
	if (isnan(change))
		words_add(&cells, text_member(entry, "judgement") ? "from 0" : "");
	else
		add_cell(&cells, formatted(change ? "%+.1f%%" : "0", change));
	add_cell(&cells, isnan(chance) ? formatted("%s", "") :
					 formatted(chance < 0.001 ? "%.0e" : "%.3f", chance));
	words_add(&cells, remark_on(metric, region, entry));
	return cells;
}

bool line_has_news(const json_t *metric, const json_t *region)
{
	return *remark_on(metric, region, region_metric(region, text_member(metric, "name")));
}

/* Calls are shown only if they matter. */
bool metric_has_table(const json_t *result, const json_t *metric)
{
	json_t *region;
	size_t i;

	if (!equal(text_member(metric, "name"), "calls") ||
	    json_is_true(json_object_get(metric, "judged")))
		return true;
	json_array_foreach(json_object_get(result, "regions"), i, region) {
		if (fabs(number_member(region_metric(region, "calls"), "change_percent")) > 0)
			return true;
	}
	return false;
}

const char *phrase_basis(const json_t *metric)
{
	const char *name = text_member(metric, "name");

	if (json_is_true(json_object_get(metric, "per_call")))
		return " per call";
	return metric_adds_up(name) || equal(name, "calls") ? " per run" : " of the calls";
}

char *phrase_difference(const json_t *cause)
{
	double difference = number_member(cause, "new") - number_member(cause, "old");
	char *amount = amount_text(difference, text_member(cause, "metric"));
	char *text = formatted("%s%s", difference > 0 ? "+" : "", amount);

	free(amount);
	return text;
}

char *phrase_verdict(const json_t *result)
{
	const char *verdict = text_member(result, "verdict");
	double limit = number_member(result, "limit_percent");
	size_t regressed = 0, noisy = 0, i, j;
	json_t *region, *metric;

	json_array_foreach(json_object_get(result, "regions"), i, region) {
		bool in_noise = false;

		regressed += json_is_true(json_object_get(region, "regressed"));
		json_array_foreach(json_object_get(result, "metrics"), j, metric) {
			json_t *entry = region_metric(region, text_member(metric, "name"));

			in_noise |= json_is_true(json_object_get(metric, "judged")) &&
				    equal(text_member(entry, "judgement"), "noise") &&
				    number_member(entry, "new") > number_member(entry, "old");
		}
		noisy += in_noise && region_is_judged(region);
	}
	if (equal(verdict, "regression"))
		return formatted("Regression: %zu region%s rose by more than %g%%.", regressed,
				 plural(regressed), limit);
	if (equal(verdict, "pass") && noisy)
		return formatted(
			"Pass: %zu region%s rose by more than %g%%, but within the noise. More runs would tell.",
			noisy, plural(noisy), limit);
	if (equal(verdict, "pass"))
		return formatted("Pass: no judged region rose by more than %g%%.", limit);
	return verdict ?
		       formatted(
			       "No verdict: remove each obstacle, or accept it with --allow=ID.") :
		       NULL;
}

// SPDX-License-Identifier: MIT
/* Puts the figures of an outcome into words. */
#include <math.h>
#include <string.h>

#include "diff/judge.h"
#include "diff/phrases.h"

char *phrase_amount(double amount, const char *metric)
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

static const char *remark_on(const struct comparison *comparison, const struct metric *metric,
			     const struct region *region)
{
	const struct change *change = change_of(&comparison->outcome, region, metric);

	if (!region_is_in_both(region))
		return region->sides[OLD] ? "gone" : "new";
	switch (change->judgement) {
	case HIGHER:
		return region->regressed && metric->role ? "REGRESSION" : "higher";
	case LOWER:
		return "lower";
	case INHERITED:
		return "from a region inside";
	case NOISE:
		if (comparison->guards && change_is_in_doubt(comparison, region, metric))
			return "cannot tell";
		return fabs(change->estimate) > comparison->limit ? "within the noise" : "";
	default:
		return "";
	}
}

static char *percent_text(double share)
{
	return formatted(!share ? "0" : fabs(share) < 9.9995 ? "%+.1f%%" : "%+.0f%%", 100 * share);
}

static char *interval_text(const struct change *change)
{
	bool has_low = change->low > -1 && isfinite(change->low), has_high = isfinite(change->high);
	char *low = percent_text(change->low), *high = percent_text(change->high);
	char *text = has_low && has_high ? formatted("%s to %s", low, high) :
		     has_low		 ? formatted("%s or more", low) :
		     has_high		 ? formatted("%s or less", high) :
					   formatted("%s", "");

	free(low);
	free(high);
	return text;
}

struct words phrase_cells(const struct comparison *comparison, const struct metric *metric,
			  const struct region *region)
{
	const struct change *change;
	struct words cells = { 0 };

	if (!region) {
		words_add_until(&cells, (char *[]){ "old", "new", "change", "interval", "", NULL },
				NULL);
		return cells;
	}
	change = change_of(&comparison->outcome, region, metric);
	add_cell(&cells, phrase_amount(change->medians[OLD], metric->name));
	add_cell(&cells, phrase_amount(change_new_value(change), metric->name));
	if (change->judgement) {
		add_cell(&cells, isinf(change->estimate) ? formatted("from 0") :
							   percent_text(change->estimate));
		add_cell(&cells, interval_text(change));
	} else {
		words_add(&cells, "");
		words_add(&cells, "");
	}
	words_add(&cells, remark_on(comparison, metric, region));
	return cells;
}

bool column_is_shown(const struct comparison *comparison, size_t column)
{
	return column != COLUMN_INTERVAL || !has_one_run_a_side(comparison);
}

/* Calls are shown only if they differ, and the whole time only if it tells more than the net time. */
bool metric_has_table(const struct comparison *comparison, const struct metric *metric)
{
	const struct outcome *outcome = &comparison->outcome;

	if (metric->role == JUDGED || (metric->role == SHOWN && !equal(metric->name, "calls")))
		return true;
	for_each(region, outcome->regions) {
		const struct change *change = change_of(outcome, region, metric);

		if (metric->role == SHOWN ?
			    change->judgement && change->estimate :
			    region->changed == metric ||
				    (!outcome->regressions &&
				     change_is_in_doubt(comparison, region, metric)))
			return true;
	}
	return false;
}

const struct region **table_lines(const struct comparison *comparison, const struct metric *metric,
				  size_t most)
{
	bool all_fit = arrlenu(comparison->outcome.regions) <= most;
	const struct region **lines = NULL;

	for (int wanted = all_fit ? 0 : 2; wanted >= 0; wanted--) {
		for_each(region, comparison->outcome.regions) {
			int urgency =
				region->regressed ? 2 : !!*remark_on(comparison, metric, region);

			if (all_fit || (urgency == wanted && arrlenu(lines) < most))
				arrput(lines, region);
		}
	}
	return lines;
}

const char *phrase_basis(const struct comparison *comparison, const struct metric *metric)
{
	bool per_call = comparison->outcome.per_call;

	if (equal(metric->name, "net") || equal(metric->name, "running"))
		return per_call ? " time per call" : " time per run";
	if (metric_adds_up(metric->name))
		return per_call ? " per call" : " per run";
	return equal(metric->name, "calls") ? " per run" : " of the calls";
}

char *phrase_difference(const struct cause *cause)
{
	double difference = cause->amounts[NEW] - cause->amounts[OLD];
	char *amount = phrase_amount(difference, cause->metric);
	char *text = formatted("%s%s", difference > 0 ? "+" : "", amount);

	free(amount);
	return text;
}

char *phrase_line(const struct cause *cause)
{
	if (!cause->source)
		return NULL;
	return formatted("%s:%u%s%s", basename(cause->source), cause->line,
			 cause->inlined ? ", in " : "", cause->inlined ?: "");
}

const char *phrase_caveat(const struct cause *cause)
{
	if (cause->during_wait)
		return ", during the wait";
	return cause->certain ? "" : ", which may be noise";
}

static char *reach_text(const struct doubt *doubt, const char *quote)
{
	char *path, *text;

	if (!doubt->widest || !isfinite(doubt->detectable))
		return formatted("They are too few to show a rise of any size");
	path = path_text(doubt->widest->path);
	/* Nothing may end a code span early. */
	for (char *at; equal(quote, "`") && (at = strchr(path, '`'));) {
		text = formatted("%.*s\\x60%s", (int)(at - path), path, at + 1);
		free(path);
		path = text;
	}
	text = formatted("In %s%s%s, the smallest that they could have shown is %.1f%%", quote,
			 path, quote, 100 * doubt->detectable);
	free(path);
	return text;
}

static char *advice_text(const struct comparison *comparison)
{
	size_t old = arrlenu(comparison->sides[OLD].runs),
	       new = arrlenu(comparison->sides[NEW].runs);

	if ((old < new ? old : new) + comparison->outcome.doubt.more_runs > MOST_RUNS)
		return formatted(
			", and a side has at most %d: judge steadier regions with --region, raise --fail-above, or accept the doubt with --allow=noise",
			MOST_RUNS);
	return formatted("%s", comparison->is_live ? ": raise --max-time" :
						     ", which perfgate compare makes by itself");
}

static char *doubt_text(const struct comparison *comparison, const char *quote)
{
	const struct doubt *doubt = &comparison->outcome.doubt;
	char *reach = reach_text(doubt, quote), *advice = advice_text(comparison);
	char *text = formatted(
		"No verdict: the runs cannot tell whether %zu region%s rose by more than %g%%. %s. It takes about %zu more run%s a side%s.",
		doubt->regions, plural(doubt->regions), 100 * comparison->limit, reach,
		doubt->more_runs, plural(doubt->more_runs), advice);

	free(reach);
	free(advice);
	return text;
}

char *phrase_verdict(const struct comparison *comparison, const char *quote)
{
	const struct outcome *outcome = &comparison->outcome;
	double limit = 100 * comparison->limit;

	if (!comparison->guards)
		return NULL;
	if (outcome->status == EXIT_REGRESSION)
		return formatted("Regression: %zu region%s rose by more than %g%%.",
				 outcome->regressions, plural(outcome->regressions), limit);
	for_each(remark, outcome->remarks) {
		if (remark->obstacle && !equal(remark->id, "noise"))
			return formatted(
				"No verdict: remove each obstacle, or accept it with --allow=ID.");
	}
	if (outcome->status)
		return doubt_text(comparison, quote);
	if (outcome->doubt.regions ||
	    (outcome->few_runs && words_have(&comparison->allowed, "noise")))
		return formatted(
			"Pass, with --allow=noise: a rise of more than %g%% was not shown, but is not ruled out.",
			limit);
	return formatted("Pass: a rise of more than %g%% is ruled out in every judged region.",
			 limit);
}

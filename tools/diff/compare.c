// SPDX-License-Identifier: MIT
/* Chooses the metrics, lines the regions up, and comes to a verdict. */
#include <math.h>
#include <string.h>

#include <perfgate.h>

#include "diff/causes.h"
#include "diff/compare.h"
#include "diff/functions.h"
#include "diff/judge.h"
#include "diff/remarks.h"
#include "util/escape.h"

static bool both_have(const struct comparison *comparison, const char *metric)
{
	return words_have(&comparison->sides[OLD].metrics, metric) &&
	       words_have(&comparison->sides[NEW].metrics, metric);
}

static const char *default_metric(const struct comparison *comparison)
{
	if (both_have(comparison, "net"))
		return "net";
	return both_have(comparison, "time") ? "time" : functions_event(comparison) ?: "time";
}

/* net leaves out what other programs took, and so also what the build's own threads take from each other. */
static enum role role_of(const struct comparison *comparison, const char *metric)
{
	if (comparison->metrics.count)
		return words_have(&comparison->metrics, metric) ? JUDGED : SHOWN;
	if (equal(metric, default_metric(comparison)))
		return JUDGED;
	return equal(metric, "time") && both_have(comparison, "net") ? WATCHED : SHOWN;
}

static _Noreturn void die_of_metric(const struct words *known, const char *metric)
{
	char *names = words_text(known, ", ");

	die("neither side has the metric '%s'. They have: %s", escaped(metric, ""), names);
}

/* Gives a metric that the user has named the name that it has in the runs. */
static void resolve_metric(const struct words *known, char **metric)
{
	const char *found = NULL;
	size_t count = 0;

	if (words_have(known, *metric))
		return;
	for (size_t i = 0; i < known->count; i++) {
		if (metric_is_user_mode_of(known->list[i], *metric)) {
			found = known->list[i];
			count++;
		}
	}
	if (count != 1)
		die_of_metric(known, *metric);
	free(*metric);
	*metric = formatted("%s", found);
}

static void choose_metrics(struct comparison *comparison)
{
	struct words all = { 0 };

	for (int age = 0; age < NR_AGES; age++) {
		const struct words *names = &comparison->sides[age].metrics;

		for (size_t i = 0; i < names->count; i++) {
			if (!words_have(&all, names->list[i]))
				words_add(&all, names->list[i]);
		}
	}
	metrics_sort(&all);
	for (size_t i = 0; i < comparison->metrics.count; i++)
		resolve_metric(&all, &comparison->metrics.list[i]);
	for (size_t i = 0; i < all.count; i++) {
		struct metric metric = { side_text(comparison->sides, all.list[i]),
					 role_of(comparison, all.list[i]) };

		if (metric.role || (both_have(comparison, metric.name) &&
				    (metric_is_usual(metric.name) || equal(metric.name, "calls"))))
			arrput(comparison->outcome.metrics, metric);
	}
	words_free(&all);
}

static void add_region(struct comparison *comparison, const struct words *path)
{
	struct region region = { .sides = { side_find(&comparison->sides[OLD], path),
					    side_find(&comparison->sides[NEW], path) } };

	if (!region.sides[OLD] && !region.sides[NEW])
		return;
	region.path = &(region.sides[OLD] ?: region.sides[NEW])->path;
	region.judged = !comparison->regions.count ||
			words_have(&comparison->regions, region_name(&region));
	region.changes = allocated(
		calloc(arrlenu(comparison->outcome.metrics) + 1, sizeof(*region.changes)));
	arrput(comparison->outcome.regions, region);
}

static void add_regions(struct comparison *comparison, struct tally *outer, char **names,
			size_t level)
{
	tally_sort(outer);
	for (size_t i = 0; i < outer->count; i++) {
		names[level] = outer->parts[i]->name;
		add_region(comparison, &(struct words){ names, level + 1 });
		add_regions(comparison, outer->parts[i], names, level + 1);
	}
}

static void list_regions(struct comparison *comparison)
{
	const char *metric = comparison->metrics.count ? comparison->metrics.list[0] :
							 default_metric(comparison);
	struct tally tree = { 0 }, names = { 0 };
	char *path[PERFGATE_MAX_LEVELS];

	for (int age = 0; age < NR_AGES; age++) {
		for_each(region, comparison->sides[age].regions) {
			struct tally *node = &tree;

			for (size_t i = 0; i < region->path.count; i++)
				node = tally_part(node, region->path.list[i]);
			node->total.period =
				(uint64_t)fmin(fmax(side_median(region, metric, false), 0), 0x1p63);
			tally_part(&names, node->name);
		}
	}
	for (size_t i = 0; i < comparison->regions.count; i++) {
		if (!tally_find(&names, comparison->regions.list[i]))
			die("neither side has a region named '%s'. Give one name, without its path; leave --region out to see them all",
			    escaped(comparison->regions.list[i], ""));
	}
	add_regions(comparison, &tree, path, 0);
	tally_clear(&tree);
	tally_clear(&names);
}

static void free_outcome(struct outcome *outcome)
{
	for_each(region, outcome->regions) {
		causes_free(region);
		free(region->changes);
	}
	for_each(remark, outcome->remarks)
		free(remark->message);
	arrfree(outcome->regions);
	arrfree(outcome->remarks);
	arrfree(outcome->metrics);
}

void compare(struct comparison *comparison, double share)
{
	struct outcome *outcome = &comparison->outcome;

	free_outcome(outcome);
	*outcome = (struct outcome){ .per_call = !comparison->sides[OLD].lacks_calls &&
						 !comparison->sides[NEW].lacks_calls };
	choose_metrics(comparison);
	list_regions(comparison);
	judge_regions(comparison, share * RISK);
	remarks_add(comparison);
	if (comparison->guards && outcome->regressions && outcome->worst != SPOILED)
		outcome->status = EXIT_REGRESSION;
	else if (comparison->guards && outcome->worst)
		outcome->status = EXIT_NO_VERDICT;
}

void comparison_free(struct comparison *comparison)
{
	free_outcome(&comparison->outcome);
	for (int age = 0; age < NR_AGES; age++) {
		side_free(&comparison->sides[age]);
		side_free(&comparison->profiles[age]);
	}
	words_free(&comparison->metrics);
	words_free(&comparison->regions);
	words_free(&comparison->allowed);
}

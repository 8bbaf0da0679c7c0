// SPDX-License-Identifier: MIT
/* Finds the regions whose slowest calls take many times the median, and the first cause of each. */
#include <math.h>

#include "report/formats.h"
#include "report/slow_threshold.h"
#include "report/tails.h"
#include "rows/figures.h"
#include "util/containers.h"

#define FEWEST_CALLS 20
#define TIMES_THE_MEDIAN 5
#define MOST_TAILS 3
/* A cause of less than this share of the slow calls' extra time would mislead. */
#define LEAST_SHARE 0.25

struct candidate {
	const struct row *row;
	double excess_ns;
	struct study *study;
};

static struct candidate *candidates;

/* What the slowest calls took beyond the median, together; 0 unless that is a long tail. */
static double tail_excess(const struct row *row)
{
	const struct bin *histogram = row->part.histogram;
	double calls = (double)histogram_calls(histogram), median = row->percentiles[P50];
	double slow = 0, slow_ns = 0;

	for (size_t i = arrlenu(histogram); calls >= FEWEST_CALLS && i--;) {
		if (slow && slow + (double)histogram[i].calls > ceil(USUAL_SLOW_SHARE * calls))
			break;
		slow += (double)histogram[i].calls;
		slow_ns += (double)histogram[i].calls * bucket_middle(histogram[i].bucket);
	}
	return slow_ns >= TIMES_THE_MEDIAN * median * slow ? slow_ns - median * slow : 0;
}

static bool is_inside(const struct row *row, const struct row *outer)
{
	while (row && row != outer)
		row = row->outer;
	return row;
}

static int compare_excesses(const void *a, const void *b)
{
	const struct candidate *left = a, *right = b;

	return (left->excess_ns < right->excess_ns) - (left->excess_ns > right->excess_ns);
}

/* A region inside one with a long tail would mostly tell the same story again. */
void tails_begin(struct profile *profile)
{
	const struct rows *rows = profile->rows;

	/* --event would hide the waits from a study. */
	for (size_t i = 0; rows && !profile->selection.event && i < rows->nr_shown; i++) {
		struct candidate next = { .row = rows->shown[i] };
		const char *path[PERFGATE_MAX_LEVELS];

		if ((candidates && is_inside(next.row, arrlast(candidates).row)) ||
		    equal(next.row->name, OTHER_PATHS) ||
		    !selection_has_path(&profile->selection, path, row_path(next.row, path)))
			continue;
		next.excess_ns = tail_excess(next.row);
		if (next.excess_ns)
			arrput(candidates, next);
	}
	if (!candidates)
		return;
	qsort(candidates, arrlen(candidates), sizeof(*candidates), compare_excesses);
	if (arrlen(candidates) > MOST_TAILS)
		arrsetlen(candidates, MOST_TAILS);
	for_each(candidate, candidates)
		candidate->study = study_of_row(profile, candidate->row);
}

/* Time that nothing saw, as that of interrupts, is nothing that a reader could act on. */
static bool has_cause(const struct slow_calls *found)
{
	const struct part *first = found->parts;

	if (!found->nr_parts || found->too_few_samples || first->kind == PART_REGION)
		return false;
	if (first->kind == PART_UNEXPLAINED && !found->may_have_waited[PERFGATE_WAIT_BLOCKED] &&
	    !found->may_have_waited[PERFGATE_WAIT_PREEMPTED] && !found->may_have_left)
		return false;
	return first->certain && part_difference(first) >= LEAST_SHARE * slow_calls_gap(found);
}

static void add_tail(struct profile *profile, const struct candidate *candidate)
{
	struct slow_calls found;

	slow_calls_divide(&found, candidate->study, candidate->study->thresholds[0]);
	if (!found.calls[SLOW] || !found.calls[TYPICAL])
		return;
	slow_calls_find(&found, candidate->study, 0);
	if (has_cause(&found))
		arrput(profile->tails,
		       ((struct tail){ candidate->row, slow_calls_summary(&found) }));
	slow_calls_free(&found);
}

void tails_find(struct profile *profile)
{
	studies_fill_buckets();
	for_each(candidate, candidates) {
		struct study *study = candidate->study;

		study->thresholds[study->nr_thresholds++] =
			threshold_without_bias(study, threshold_of_share(study, USUAL_SLOW_SHARE));
	}
	studies_fill_items();
	for_each(candidate, candidates)
		add_tail(profile, candidate);
	studies_free();
	arrfree(candidates);
}

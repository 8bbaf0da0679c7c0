/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_SUSPENSION_H
#define TOOLS_REPORT_SUSPENSION_H

#include "report/stays.h"
#include "rows/rows.h"

#define MAX_THRESHOLDS 10

enum pace {
	SLOW,
	TYPICAL, /* all the other calls */
	NR_PACES,
};

/* Where a region's calls were suspended: in one path of spans inside it, or in none. */
struct await {
	const char
		*names[PERFGATE_MAX_LEVELS + 1]; /* from the level inside the region; then NULL */
	struct await *outer; /* the nearest span around it; NULL for the region itself */

	/* Of all its calls that have ended. */
	struct bin *histogram;
	double total_ns, suspended_ns;

	/* Of those that have a record. A band is the calls between two thresholds, the quickest first. */
	double recorded_ns[MAX_THRESHOLDS + 1]; /* by its own calls' bands */
	double recorded_suspended_ns, awaited_ns;
	double self_ns[MAX_THRESHOLDS + 1]; /* by the bands of the region's calls */
	struct hindrance_sum *hindrances; /* the same, by the call that their thread was in */

	double ns
		[NR_PACES]; /* the result: of all the calls on each side, without the spans inside */
};

/* One that is all zeros has no spans. */
struct suspension {
	struct await **awaits; /* outer before inner */
	struct known_await *index;
	double suspended_ns[MAX_THRESHOLDS + 1]; /* of the region's own recorded calls */
};

/* Takes a row of the region, and the spans inside it. */
void suspension_add_row(struct suspension *suspension, const struct row *row);

/* For a visitor of a span's record. around is the region's call that it lay in or is, or NULL. */
void suspension_take(struct suspension *suspension, const struct recorded_call *span,
		     size_t own_band, const struct recorded_call *around, size_t band);

struct division {
	size_t first_slow_band, first_slow_bucket;
	double calls[NR_PACES], time_ns[NR_PACES];
};

/* Fills in each await's result. */
void suspension_divide(const struct suspension *suspension, const struct division *division);

/* After that: the call that took the threads of the slow calls for longest, in all of them together. */
struct hindrance await_hindrance(const struct await *await, const struct division *division);

void suspension_free(struct suspension *suspension);

#endif

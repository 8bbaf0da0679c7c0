/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_ONE_CALL_H
#define TOOLS_REPORT_ONE_CALL_H

#include "report/call_steps.h"
#include "report/ranking.h"
#include "report/saved_calls.h"

/* The calls of one study, from which some are opened. */
struct call_set {
	const struct profile *profile;
	const struct study *study;
	struct ranking *ranking;
	struct hung_span hung;
	/* A typical call takes at most twice the median. */
	uint64_t typical_calls, typical_below_ns;
	double typical_ns; /* their mean */
	struct call_parts typical;
};

/* Only what is ranked is known of a call that has no record. */
struct one_call {
	const struct call_set *set;
	struct ranked_call ranked;
	bool is_open; /* at the end of the file; its duration is its age */
	bool has_typical;
	bool has_cause;
	struct call_part cause;
	struct call_parts parts;
	struct call_steps timeline;
};

/*
 * These come in this order, after studies_fill_buckets() and before studies_free(). A set can open the
 * slowest so many calls of each bucket. All that they return lasts until calls_free().
 */
struct call_set *calls_of_study(const struct profile *profile, const struct study *study,
				size_t kept);
void calls_rank(void);
struct one_call *calls_open(const struct call_set *set, const struct ranked_call *ranked,
			    size_t most_steps);
void calls_fill(void);
void calls_free(void);

/* All of those steps but the last, for the worst calls of one study. It fills what it has calls for. */
void calls_open_worst(const struct profile *profile, const struct study *study,
		      const struct one_call *worst[PERFGATE_WORST_CALLS]);

/* The median of an inner region's calls, or NAN. */
double step_usual_ns(const struct one_call *call, const struct call_step *step);

#endif

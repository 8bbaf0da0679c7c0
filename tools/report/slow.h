/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_SLOW_H
#define TOOLS_REPORT_SLOW_H

#include "report/study.h"

/* An item of a study, on both sides of a threshold. A wait that has no record has no name. */
struct part {
	enum part_kind kind;
	const char *name, *file;

	/* For suspended time, the path within the region. It ends with NULL. */
	const char *const *inside;
	struct hindrance hindrance; /* for each slow call */

	double ns[NR_PACES]; /* for each call */
	double own_ns[NR_PACES]; /* of that, from the samples of the calls' own threads */
	double variance[NR_PACES]; /* from the samples' noise */
	double doubt_ns; /* what its samples claim beyond the time that the slow calls surely ran */
	struct holdup *holdups; /* of a wait */
	bool certain; /* the difference is more than the noise */
	bool may_be_preempted; /* a block that all calls have, whose difference may be late wakeups */
};

struct slow_calls {
	const char *region;
	const struct words *paths;
	const char *event; /* NULL if the region has no sample */
	double threshold_ns;
	double asked_ns; /* less than the threshold if that had to be raised */
	uint64_t calls[NR_PACES], samples[NR_PACES];
	double mean_ns[NR_PACES];
	uint64_t unfinished; /* these calls are on neither side */
	bool has_followers;
	bool has_spans;
	bool too_few_samples;
	/* What the part that is unexplained can be. */
	bool may_have_waited[PERFGATE_NR_WAITS], may_have_run, may_have_left;
	struct part *parts; /* the inner regions last, and otherwise the largest difference first */
	size_t nr_parts;
	struct holdup *holdups; /* of all its waits */
	struct perfgate_call worst[PERFGATE_WORST_CALLS];
	const struct one_call *opened[PERFGATE_WORST_CALLS]; /* the same, or all NULL */
};

/* Fills in all that the histogram can tell, for the calls from that bucket on. */
void slow_calls_divide(struct slow_calls *found, const struct study *study, size_t first_slow);

/* All of it, for one threshold of a finished study. It must have calls on both sides. */
void slow_calls_find(struct slow_calls *found, const struct study *study, size_t threshold);
void slow_calls_free(struct slow_calls *found);

static inline double slow_calls_gap(const struct slow_calls *found)
{
	return found->mean_ns[SLOW] - found->mean_ns[TYPICAL];
}

static inline double part_difference(const struct part *part)
{
	return part->ns[SLOW] - part->ns[TYPICAL];
}

#endif

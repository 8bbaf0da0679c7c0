/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_SLOW_H
#define TOOLS_REPORT_SLOW_H

#include "report/profile.h"

/* Which calls of a region are the slow ones: a share of them, or those above a duration. */
struct slow_request {
	const char *region;
	const char *event; /* NULL for the first in the file */
	double share;
	double above_ns; /* if there is no share */
};

enum pace {
	SLOW,
	TYPICAL, /* all the other calls */
	NR_PACES,
};

enum part_kind {
	PART_FUNCTION,
	PART_BLOCKED,
	PART_PREEMPTED,
	PART_UNEXPLAINED,
	PART_REGION, /* these overlap the others */
};

/* Something that calls spend time in. */
struct part {
	enum part_kind kind;
	char *name; /* of a function or an inner path; for a wait, its stack */
	char *file; /* of a function; otherwise empty */
	double ns[NR_PACES]; /* for each call */
	double sampled[NR_PACES], squares[NR_PACES]; /* sums over its samples' periods */
	bool certain; /* the difference is more than the samples' noise */
};

struct slow_calls {
	const char *region;
	char *event; /* NULL if the region has no sample */
	double threshold_ns;
	uint64_t calls[NR_PACES], samples[NR_PACES];
	double mean_ns[NR_PACES];
	uint64_t unfinished; /* these calls are on neither side */
	bool has_followers;
	bool too_few_samples;
	struct part *
		*parts; /* the inner regions last, and otherwise the largest difference first */
	size_t nr_parts;
	struct perfgate_call worst[PERFGATE_WORST_CALLS];
};

/* Reads the samples of a profile that has its rows. Exits if the calls cannot be divided so. */
void slow_calls_find(struct slow_calls *found, struct profile *profile,
		     const struct sample_source *source, const struct slow_request *request);
void slow_calls_free(struct slow_calls *found);

static inline double part_difference(const struct part *part)
{
	return part->ns[SLOW] - part->ns[TYPICAL];
}

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_COMPARISON_H
#define TOOLS_DIFF_COMPARISON_H

#include <math.h>

#include "diff/side.h"

/* How often a comparison may fail a build that is within the limit, and how often pass one beyond it. */
#define RISK 0.025
/* Rounding must not decide about a change of exactly the limit. */
#define SLACK 1e-9

enum age {
	OLD,
	NEW,
	NR_AGES,
};

enum judgement {
	UNCOMPARED, /* a side has no value */
	WITHIN,
	NOISE, /* the runs cannot tell */
	HIGHER,
	LOWER,
	INHERITED,
};

enum role {
	SHOWN,
	WATCHED, /* a rise fails, but a pass need not rule one out */
	JUDGED,
};

struct metric {
	const char *name;
	enum role role;
};

/* One metric of one region. The changes are shares of the old value. */
struct change {
	double medians[NR_AGES];
	double estimate, low, high;
	double overhead; /* the markers' share of the old value */
	enum judgement judgement;
	size_t runs; /* of the side that has fewer */
};

struct cause {
	const char *kind, *metric;
	char *name; /* of a function, or NULL */
	const char *file, *source, *inlined; /* the last two may be NULL */
	unsigned int line;
	double amounts[NR_AGES]; /* for each call, or each run */
	double share; /* of the region's change; behind a wait, of the change in its samples */
	bool certain;
	bool during_wait; /* the work of other threads, which the wait's amount has too */
};

struct region {
	const struct words *path;
	const struct side_region *sides[NR_AGES]; /* one may be NULL */
	bool judged, regressed;
	struct change *changes; /* one for each of the comparison's metrics */
	const struct metric *changed; /* the first that counts and is beyond the limit, or NULL */
	struct cause *causes;
};

enum obstacle {
	NO_OBSTACLE,
	INCOMPLETE, /* something could not be compared, so there can be no pass */
	SPOILED, /* the numbers may be wrong, so there can be no verdict */
};

struct remark {
	const char *id;
	char *message;
	enum obstacle obstacle;
};

/* What the runs cannot tell. */
struct doubt {
	size_t regions;
	double detectable; /* the smallest rise that would have failed in each; INFINITY if none */
	const struct region *widest; /* the one that takes so large a rise */
	size_t more_runs; /* a side */
};

/* Its pointers to structs are arrays of util/containers.h. */
struct outcome {
	struct metric *metrics;
	struct region *regions; /* outer before inner, and the largest first */
	struct remark *remarks;
	struct doubt doubt;
	size_t regressions;
	enum obstacle worst;
	double low_risk, high_risk; /* of each bound */
	bool per_call;
	bool few_runs; /* too few for a lower bound */
	int status;
};

/* Two sides, what was asked about them, and the answer. */
struct comparison {
	struct side sides[NR_AGES];
	struct side profiles[NR_AGES]; /* further runs that tell of functions, if there are any */
	bool guards; /* a verdict is wanted */
	bool is_live; /* perfgate makes the runs itself */
	double limit; /* as a share of the old value */
	struct words metrics, regions; /* those to judge; none means the default, and all */
	struct words allowed; /* ids of obstacles */
	struct outcome outcome;
};

static inline struct change *change_of(const struct outcome *outcome, const struct region *region,
				       const struct metric *metric)
{
	return &region->changes[metric - outcome->metrics];
}

/* The first region after this one that is not inside it. */
static inline struct region *region_end(const struct outcome *outcome, const struct region *region)
{
	struct region *next = outcome->regions + (region - outcome->regions) + 1;

	while (next < outcome->regions + arrlen(outcome->regions) &&
	       next->path->count > region->path->count)
		next++;
	return next;
}

/* What the old median becomes by the change. The ratio of two medians is too noisy to agree with it. */
static inline double change_new_value(const struct change *change)
{
	return change->judgement && change->medians[OLD] && isfinite(change->estimate) ?
		       change->medians[OLD] * (1 + change->estimate) :
		       change->medians[NEW];
}

static inline bool region_is_in_both(const struct region *region)
{
	return region->sides[OLD] && region->sides[NEW];
}

static inline const char *region_name(const struct region *region)
{
	return region->path->list[region->path->count - 1];
}

/* The two sides that have the samples. */
static inline const struct side *sampled_sides(const struct comparison *comparison)
{
	return comparison->profiles[OLD].runs ? comparison->profiles : comparison->sides;
}

static inline bool has_one_run_a_side(const struct comparison *comparison)
{
	return arrlen(comparison->sides[OLD].runs) + arrlen(comparison->sides[NEW].runs) == 2;
}

static inline const char *age_name(enum age age)
{
	return age == OLD ? "old" : "new";
}

#endif

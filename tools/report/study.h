/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_STUDY_H
#define TOOLS_REPORT_STUDY_H

#include "report/holdups.h"
#include "report/profile.h"
#include "report/suspension.h"

enum part_kind {
	PART_FUNCTION,
	PART_BLOCKED,
	PART_PREEMPTED,
	PART_SUSPENDED,
	PART_UNEXPLAINED,
	PART_REGION, /* these overlap the others */
};

/* What the calls between two thresholds spent in one thing. */
struct spending {
	double own_periods, followers_periods, squares; /* of its samples */
	double waited_ns, followers_waited_ns;
};

/* Something that calls spend time in. */
struct item {
	enum part_kind kind;
	const char *name; /* of a function or an inner region; for a wait, its stack */
	const char *file; /* of a function; otherwise empty */
	struct spending bands[MAX_THRESHOLDS + 1]; /* the quickest calls first */
};

/* The calls in one bucket of the histogram. */
struct bucket {
	uint64_t calls;
	uint64_t hit; /* those that have a record, and so an exact duration */
	double hit_ns;
	uint64_t sampled; /* a call can have a record for being slow, or for a wait */
	double own_periods;
};

/* The calls of a region, divided by their durations. */
struct study {
	char *region; /* as --region takes it */
	const char *path[PERFGATE_MAX_LEVELS];
	size_t levels; /* 0 if it has every path that the region's text chooses */
	struct words paths; /* those that it has, as --region takes them */

	struct bucket buckets[PERFGATE_BUCKETS];
	double total_ns, running_ns; /* of all the calls, finished or not */
	double unrecorded_ns[PERFGATE_NR_WAITS]; /* their waits that have no record */
	double overlap_ns; /* by which the threads' time exceeds that with any thread in the calls */
	double away_ns; /* or falls short of it, since they entered spans or jobs of other paths */
	bool holds_spans;
	struct suspension suspension;
	bool wakeups_estimated; /* a block can include the wait for a CPU that followed it */
	uint64_t unfinished;
	struct perfgate_call worst[PERFGATE_WORST_CALLS];

	/* Each is the first bucket of some slow calls. They rise. */
	size_t thresholds[MAX_THRESHOLDS], nr_thresholds;

	/* These come from the samples. */
	const char *event; /* NULL if no study has a sample */
	double own_periods; /* of the samples that were taken in running_ns */
	uint64_t own_samples;
	uint64_t samples[MAX_THRESHOLDS + 1];
	bool has_followers; /* or several threads at once */
	struct item **items;
	size_t nr_items;
	struct waker_sums *wakers; /* their causes are items */
	struct known_item *index;
	struct known_level *levels_in;
};

/* Both take the calls from the rows: of what --region chooses, or of one row's path. */
struct study *study_of_choice(const struct profile *profile, const char *choice);
struct study *study_of_row(const struct profile *profile, const struct row *row);

/* Keeps the pieces that lay in some study. Of several events, the studies have the first. */
sample_listener studies_take;

/* After the last sample: fill the buckets, set each study's thresholds, and fill the items. */
void studies_fill_buckets(void);
void studies_fill_items(void);
void studies_free(void);

/* The level of the study's region in a path, or the count if it is not there. */
size_t study_level(const struct study *study, const char *const *path, size_t count);

/* Samples of page faults or cache misses do not tell how long a call ran. */
bool study_measures_time(const struct study *study);

/* The time that one unit of a sample's period stands for. */
double study_ns_per_period(const struct study *study);

/* The index of the bucket that has a duration; and the time that a bucket's calls took together. */
double bucket_time(const struct study *study, size_t index);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_STUDY_H
#define TOOLS_REPORT_STUDY_H

#include "report/profile.h"

#define MAX_THRESHOLDS 10

enum part_kind {
	PART_FUNCTION,
	PART_BLOCKED,
	PART_PREEMPTED,
	PART_UNEXPLAINED,
	PART_REGION, /* these overlap the others */
};

/* What the calls between two thresholds spent in one thing. */
struct spending {
	double periods, squares; /* of its samples */
	double waited_ns;
};

/* Something that calls spend time in. */
struct item {
	enum part_kind kind;
	const char *name; /* of a function or an inner region; for a wait, its stack */
	const char *file; /* of a function; otherwise empty */
	struct spending bands[]; /* one more than the thresholds, the quickest calls first */
};

/* The calls of all the paths that end in one name, divided by their durations. */
struct study {
	const char *region;
	uint64_t histogram[PERFGATE_BUCKETS];
	double running_ns; /* of all the calls */
	uint64_t unfinished;
	struct perfgate_call worst[PERFGATE_WORST_CALLS];

	/* Each is the first bucket of some slow calls. They rise. */
	size_t thresholds[MAX_THRESHOLDS], nr_thresholds;

	/* These come from the samples. */
	const char *event; /* NULL if no study has a sample */
	double own_periods; /* of the samples that were taken in running_ns */
	uint64_t samples[MAX_THRESHOLDS + 1];
	bool has_followers;
	struct item **items;
	size_t nr_items;
	void *index, *calls;
};

/* Takes the calls from the rows. Its thresholds are then to be set, before the samples are read. */
struct study *study_begin(const struct rows *rows, const char *region);

/* The first bucket of that share of the calls: as many whole buckets as it allows, and at least one. */
size_t study_threshold_of_share(const struct study *study, double share);

/* Of several events, the studies have the first that they are given. */
sample_listener studies_take;

/* Call after the last sample. */
void studies_finish(void);
void studies_free(void);

#endif

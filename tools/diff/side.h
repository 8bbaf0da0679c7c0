/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_SIDE_H
#define TOOLS_DIFF_SIDE_H

#include "diff/metrics.h"
#include "diff/statistics.h"
#include "report/tally.h"
#include "util/containers.h"
#include "util/json.h"
#include "util/numbering.h"
#include "warning/warning.h"

/* What stands for the regions in a run that has none. */
#define WHOLE_GATE "(gate)"
#define WHOLE_PROFILE "(profile)"

/* Each pointer to a struct below is an array of util/containers.h. The side owns all their texts. */

struct measure {
	const char *metric;
	double value; /* NAN if it was not counted */
	double overhead; /* the markers' part of it */
	double samples;
	bool scaled; /* from a multiplexed counter */
};

/* The samples of a function, or of one of its lines, in a region and not in those inside. */
struct spot {
	const char *event, *function, *file;
	const char *source, *inlined; /* of a line; the second is the innermost function */
	unsigned int line;
	double samples, period;
};

/* A region in one run. */
struct reading {
	size_t run;
	double unfinished;
	struct measure *measures;
	struct spot *functions, *lines;
};

struct side_region {
	struct words path;
	struct reading *readings;
	struct tally stacks; /* of all runs: events, and in those the functions, outermost first */
};

/* The periods of an event in all regions and runs. */
struct sampled_event {
	const char *name;
	double all, listed, unnamed;
};

#define NR_MACHINE_FACTS 5
extern const char *const machine_facts[NR_MACHINE_FACTS];

struct side_run {
	const char *machine[NR_MACHINE_FACTS]; /* NULL where it is not known */
	const char *selection; /* equal for runs that had the same --region options */
	double repeats; /* what perf stat's -r asked for; 0 if that was without end, or cut short */
};

/* The runs of one build. One that is all zeros has none. */
struct side {
	/* These are set before loading. */
	const char *path; /* what it is shown as */
	const struct words *chosen; /* the metrics that the user has named, or NULL */
	bool force, with_lines, with_stacks;
	bool may_be_empty; /* a run with no figures is no error */

	struct side_run *runs;
	struct side_region *regions;
	struct words metrics;
	struct sampled_event *events;
	struct warning *warnings; /* the first of each id */
	bool has_profiles, lacks_calls;
	struct numbering keys, texts;
};

void side_free(struct side *side);

/* Frees all but its settings, so that it can be used again. */
void side_forget_runs(struct side *side);

/* NULL if no run had it. */
const struct side_region *side_find(const struct side *side, const struct words *path);
const struct sampled_event *side_event(const struct side *side, const char *name);
const struct measure *reading_measure(const struct reading *reading, const char *metric);

/* NAN if it has none. */
double reading_value(const struct reading *reading, const char *metric);

/* The region may be NULL in these. */
size_t side_runs(const struct side_region *region);
void side_values(struct values *values, const struct side_region *region, const char *metric,
		 bool per_call);
double side_median(const struct side_region *region, const char *metric, bool per_call);
double side_samples(const struct side_region *region, const char *event);

/* Each is escaped for a terminal, so none has a newline. The caller frees it. */
char *words_text(const struct words *path, const char *separator);

/* As request > parse, escaped for a terminal. The caller frees it. */
char *path_text(const struct words *path);

/* The rest is for loaders, which add to the latest run. A pointer lasts until the next region is added. */
const char *side_text(struct side *side, const char *text);
struct side_region *side_region(struct side *side, const struct words *path);
struct reading *side_reading(struct side *side, const struct words *path);

/* Adds to what the reading has. */
void side_add(struct side *side, struct reading *reading, struct measure measure);

struct time_parts {
	double running, blocked, preempted, suspended; /* the waits are NAN if they are not known */
	bool may_overlap;
};

/* Adds time, its parts, and what is left without preemption. */
void side_add_times(struct side *side, struct reading *reading, struct measure time,
		    struct time_parts parts);

/* own is the part of the period that lay in no region inside. */
void side_add_samples(struct side *side, struct reading *reading, struct measure measure,
		      double own);
void side_add_spot(struct side *side, struct reading *reading, struct spot spot);

#endif

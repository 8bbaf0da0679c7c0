/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_SIDE_H
#define TOOLS_DIFF_SIDE_H

#include "diff/metrics.h"
#include "diff/statistics.h"
#include "util/words.h"

/* What stands for the regions in a report that has none. */
#define WHOLE_GATE "(gate)"
#define WHOLE_PROFILE "(profile)"

/*
 * The runs of one build. Each member of regions has its "path" and its "runs", under side_key(). A
 * region's run has the "amounts" of its metrics, and the "row" that they came from unless threads
 * were apart.
 */
struct side {
	const char *path;
	json_t *reports;
	json_t *regions;
	json_t *metrics; /* a set of all the names in the amounts; true for a sampled event */
	json_t *warnings; /* the first of each id */
	bool has_profiles, has_calls;
	const struct words *chosen; /* the metrics that the user has named, or NULL */
};

/* The path is a report, a perf.data or a folder of either. Exits on failure. */
void side_load(struct side *side, const char *path, bool force);

/* The same, and an event stays split by kinds of core if a metric is one of those. */
void side_load_for(struct side *side, const char *path, bool force, const struct words *metrics);
double report_repeats(json_t *report);

/* The samples of an event in all of a region's runs. */
double side_samples(const json_t *runs, const char *event);

void side_free(struct side *side);

/* The caller frees it. */
char *side_key(const json_t *path);

/* A region's runs, or NULL. */
json_t *side_runs(const struct side *side, const json_t *path);

void side_values(struct values *values, const json_t *runs, const char *metric, bool per_call);

/* As request > parse. The caller frees it. */
char *path_text(const json_t *path);

#endif

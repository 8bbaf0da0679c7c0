/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_PROFILE_H
#define TOOLS_REPORT_PROFILE_H

#include <jansson.h>

#include "report/join.h"
#include "report/stack_check.h"
#include "report/stacks.h"
#include "rows/rows.h"
#include "warning/warning.h"

#define MAX_PATHS 65536

/* What a report is to cover. */
struct selection {
	struct words regions; /* none for all */
	const char *event; /* NULL for all */
};

/* The same as a profile's, for one thread. A follower's samples are its own. */
struct thread_profile {
	int pid, tid;
	char *comm; /* its latest */
	struct tally events, waits;
};

/* A region whose slowest calls take far longer than the others. */
struct tail {
	const struct row *row;
	char *summary;
};

/*
 * The parts of events are the events, and theirs are the outermost regions, and so on. The details of
 * a region are its self: the functions that its own samples were in, each as "FILE/SIGNATURE".
 * Its lines are the source lines of the same samples. An event's are those of the whole profile.
 */
struct profile {
	const char *path;
	struct selection selection;
	struct words chosen_events; /* those that the user has named, for whatever purpose */
	bool with_stacks; /* for profile_load() */
	bool with_lines; /* these four are set before profile_read() */
	bool no_inline; /* stacks leave inlined functions out, so no debug information is read */
	bool stacks_of_places;
	bool per_thread;
	json_t *run; /* what the run said of itself, or NULL */
	bool has_samples; /* from profile_load(): it is no file of --gate-report */
	struct warning *warnings; /* the same: all that the file has, or gives rise to */
	struct tally events;
	struct stack stacks; /* only if they were asked for */
	struct stack_check stack_check; /* of those, and of the stacks of waits */
	struct thread_profile **threads; /* an array, with per_thread; the busiest first */
	struct tail *tails; /* an array; see tails_find() */
	struct tally names; /* of all regions in the file, selected or not */
	struct tally all_events; /* the same for events */
	struct tally waits; /* as events, by kind; a region's details are its stacks */
	struct rows *rows; /* NULL if the file has no durations */
	bool has_waits;
	uint64_t timed; /* samples that were recorded with durations */
	size_t paths;
	bool labelled;
	uint64_t flagged[3]; /* samples with each bit of PERFGATE_LABEL_* */
	uint64_t lost;
	struct changed_builds changed;
	struct join_losses unjoined;
	uint64_t past_limit; /* samples whose paths had to share a row */
};

/* Is given each selected sample, wait and call. The stack is NULL for a call, or if none are kept. */
typedef void sample_listener(const struct sample *sample, const struct stack *stack);

/* Takes a profile that has its path and selection, and reads what follows perf's own data. */
void profile_open(struct profile *profile);

/* Reads the samples. The listener may be NULL. Both exit on failure. */
void profile_read(struct profile *profile, bool with_stacks, sample_listener *listener);

/* Puts the largest regions and functions first. */
void profile_sort(struct profile *profile);
void profile_free(struct profile *profile);

/* Whether the file has a region other than (unnamed). */
bool profile_has_names(const struct profile *profile);

bool selection_has_path(const struct selection *selection, const char *const *names, size_t count);

/* The tally of a row's path under an event, or NULL. */
const struct tally *profile_find(const struct tally *event, const struct row *row);

/* A region's own amount, without the regions inside it. */
struct amount profile_self(const struct tally *region);

/* The parts of a function's name in the details. The caller frees the file's. */
const char *profile_function_name(const struct tally *function);
const char *profile_function_signature(const struct tally *function);
char *profile_function_file(const struct tally *function);

/* What a part of the lines stands for. */
const struct source_line *profile_line(const struct tally *line);

#endif

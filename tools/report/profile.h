/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_PROFILE_H
#define TOOLS_REPORT_PROFILE_H

#include "report/samples.h"
#include "report/tally.h"
#include "rows/rows.h"

#define MAX_PATHS 65536

/* What a report is to cover. */
struct selection {
	struct words regions; /* none for all */
	const char *event; /* NULL for all */
};

/*
 * The parts of events are the events, and theirs are the outermost regions, and so on. The details of
 * a region are its self: the functions that its own samples were in, each as "FILE/FUNCTION".
 * An event's details are those of the whole profile.
 */
struct profile {
	struct tally events;
	struct tally stacks; /* by event, then by folded stack; only if call chains were read */
	struct tally names; /* of all regions in the file, selected or not */
	struct tally all_events; /* the same for events */
	struct tally waits; /* as events, by kind; a region's details are its stacks */
	struct rows *rows; /* NULL if the file has no durations */
	bool has_waits;
	uint64_t timed; /* samples that were recorded with durations */
	size_t paths;
	bool labelled;
	bool periods_differ;
	uint64_t flagged[3]; /* samples with each bit of PERFGATE_LABEL_* */
	uint64_t lost;
	uint64_t past_limit; /* samples whose paths had to share a row */
};

/* Exits on failure. */
void profile_read(struct profile *profile, const struct sample_source *source,
		  const struct selection *selection);

/* Only the durations, which profile_read() takes too. */
void profile_read_rows(struct profile *profile, const struct sample_source *source);
void profile_free(struct profile *profile);

/* The tally of a row's path under an event, or NULL. */
const struct tally *profile_find(const struct tally *event, const struct row *row);

/* A region's own amount, without the regions inside it. */
struct amount profile_self(const struct tally *region);

/* The parts of a function's name in the details. The caller frees the file's. */
const char *profile_function_name(const struct tally *function);
char *profile_function_file(const struct tally *function);

#endif

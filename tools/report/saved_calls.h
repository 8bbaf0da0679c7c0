/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_SAVED_CALLS_H
#define TOOLS_REPORT_SAVED_CALLS_H

#include "report/pieces.h"
#include "report/study.h"

/* The open spans of one path, which have no records. Its figures are their means, from the rows. */
struct hung_span {
	uint64_t count; /* 0 if there is none */
	struct recorded_call call; /* made up, and of thread 0 */
	const struct piece_path
		*suspended_in; /* the innermost open span that has most of that time */
};

bool saved_by_flight_recorder(const struct profile *profile);

/* Such a file has every wait, but without --waits it can lack the stacks of the short ones. */
bool saved_without_waits_option(const struct profile *profile);

/* Fills in the path of the call that the file was saved for. Returns its levels, or 0 if there is none. */
size_t saved_path(const struct profile *profile, const char *names[PERFGATE_MAX_LEVELS]);

/* Whether the record is of a call that had not ended. */
bool saved_is_open(const struct profile *profile, const struct perfgate_call *call);

/* If the file was saved for a span of that study, while it was open. */
struct hung_span saved_hung_span(const struct profile *profile, const struct study *study);

#endif

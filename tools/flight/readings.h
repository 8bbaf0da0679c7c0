/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_FLIGHT_READINGS_H
#define TOOLS_FLIGHT_READINGS_H

#include "flight/call.h"

/* The rows as they were at some moment between two times. The window of a file lies between two of these. */
struct reading {
	uint64_t before_ns, after_ns;
	uint64_t wanted_ns; /* when it was last asked for */
	struct kept_row *rows;
};

/* Keeps a copy of what was last read. The first has no rows, and stands for the start of the run. */
void readings_add(const struct rows *rows, uint64_t before_ns);

/* These last until readings_add() or readings_forget(). */
const struct reading *readings_latest(void);

/* The latest from before that time, or else the oldest. It is kept for a while. */
const struct reading *readings_want(uint64_t time_ns);

/*
 * Drops those that were last wanted before the one time, and those from before the other, but never the
 * latest. Returns the time of the oldest that is left.
 */
uint64_t readings_forget(uint64_t wanted_ns, uint64_t from_ns);

/*
 * What the rows have gained between two readings. open has the calls that were open at the second. known
 * has the calls with a record in the window, the longest first: those of them that are open get a duration.
 */
struct rows *readings_subtract(const struct rows *like, const struct reading *first,
			       const struct reading *last, const struct call *open,
			       const struct call *known);

#endif

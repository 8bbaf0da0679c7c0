/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_ROWS_ROWS_H
#define TOOLS_ROWS_ROWS_H

#include <stdbool.h>
#include <stdint.h>

#include <perfgate.h>

#include "util/words.h"

#define UNNAMED_REGION "(unnamed)"
#define OTHER_PATHS "(other)"

/* What a row has a total and a self of. The counters follow these. */
enum quantity {
	CALLS,
	TIME,
	BLOCKED,
	PREEMPTED,
	FIRST_COUNTER,
};

#define MAX_QUANTITIES (FIRST_COUNTER + PERFGATE_MAX_COUNTERS)

/* Sums over the runs that had a value. */
struct spread {
	double runs, sum, squares;
};

struct figure {
	double total, self; /* scaled, and the mean of the runs */
	double running; /* the share of the time for which a counter was on the hardware */
	double overhead, self_overhead; /* the part that the boundaries are thought to have added */
	struct spread of_total, per_call;
};

/* What the module has added up for a row. */
struct raw_row {
	struct perfgate_sums sums;
	uint64_t *histogram; /* NULL while it is empty */
	struct perfgate_reading *counters;
};

struct row {
	uint32_t tid; /* 0 if threads are not apart, and for followers that had no row */
	char comm[16];
	uint32_t path;
	const char *name;
	size_t level; /* from 0 */
	struct row *outer;
	struct row **inner;
	size_t nr_inner;
	bool hidden; /* it only adds to the totals around it, and is shown in the row (other) */
	struct raw_row now, before; /* the two latest readings */

	/* These are for the span that was last worked out. */
	struct raw_row span;
	struct perfgate_reading *inclusive; /* the counters with those of the rows inside */
	struct figure *figures;
};

/* What one call with nothing in it adds to a quantity. */
struct cost {
	double inside;
	double outermost; /* inside too, for a call that opens the gate */
	double outside; /* to the self of the region around it */
	double blocked_share; /* of a time: how much of it the thread waits, as for perfgate's answer */
};

enum boundary_kind {
	BY_MARKER,
	BY_FUNCTION,
	NR_BOUNDARY_KINDS,
};

struct rows {
	size_t room; /* for counters */
	struct words counters; /* their names */
	struct words functions; /* the names that are those of --function */
	struct cost costs[NR_BOUNDARY_KINDS][MAX_QUANTITIES];
	bool has_costs;
	bool markers_open_gate; /* and so switch counters */
	bool unscaled;
	bool per_thread;
	unsigned int runs; /* that have ended; 0 without repeats */

	struct perfgate_path *paths;
	size_t nr_paths;
	struct row top; /* the outermost rows are inside it */
	void *index;

	struct row **shown; /* outer before inner, and the largest first */
	size_t nr_shown;
};

/* A reading is: begin, add all that the module has, and work the figures out. */
void rows_begin_reading(struct rows *rows);

/* Paths come in the order of their ids, each once, and before their rows. */
void rows_add_path(struct rows *rows, const struct perfgate_path *path);
void rows_add(struct rows *rows, const struct perfgate_row *from, const uint64_t *histogram);

/* The row of all threads with those names, or NULL. */
struct row *rows_find(const struct rows *rows, const char *const *names, size_t count);

/* Fills in the names, outermost first, and returns how many there are. */
size_t row_path(const struct row *row, const char *names[PERFGATE_MAX_LEVELS]);

/* Both have PERFGATE_WORST_CALLS, the longest first. */
void worst_calls_add(struct perfgate_call *worst, const struct perfgate_call *more);

void sums_add(struct perfgate_sums *sums, const struct perfgate_sums *more);

/* Takes a PERFGATE_WAIT_*. */
const char *wait_name(unsigned int kind);

void rows_free(struct rows *rows);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_ROWS_ROWS_H
#define TOOLS_ROWS_ROWS_H

#include <stdbool.h>
#include <stdint.h>

#include <perfgate.h>

#include "rows/histogram.h"
#include "util/numbering.h"
#include "util/words.h"

#define UNNAMED_REGION "(unnamed)"
#define OTHER_PATHS "(other)"

/* Once there are so many rows, further threads share those of thread 0. */
#define MOST_THREAD_ROWS (1U << 17)

/* What a row has a total and a self of. The counters follow these. */
enum quantity {
	CALLS,
	TIME,
	BLOCKED,
	PREEMPTED,
	SUSPENDED,
	RUNNING,
	FIRST_COUNTER,
};

#define MAX_QUANTITIES (FIRST_COUNTER + PERFGATE_MAX_COUNTERS)

enum percentile_id {
	SHORTEST,
	P50,
	P90,
	P99,
	LONGEST,
	NR_PERCENTILES,
};

/* Sums over the runs that had a value. */
struct spread {
	double runs, sum, squares;
};

struct spreads {
	struct spread of_total, per_call;
};

struct figure {
	double total, self; /* scaled, and the mean of the runs */
	double running; /* the share of the time for which a counter ran; 0 if there is no figure */
	double overhead, self_overhead; /* the part that the boundaries are thought to have added */
	struct spreads *spreads; /* NULL without repeats */
};

/* What the sums lack: the spans that are open, and the time for which any, open or not, were suspended. */
struct settled_spans {
	uint64_t open, open_ns, suspended_ns;
	uint64_t in_open_ns; /* with a thread in the open ones, modulo 2^64 */
};

/* What a backend has added up for a row. */
struct raw_row {
	struct perfgate_sums sums;
	struct perfgate_span_sums spans;
	struct settled_spans settled;
	struct bin *histogram;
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
	bool hidden; /* it only adds to the totals around it, and is shown in the row (other) */
	bool has_spans; /* among the calls of its path */
	bool holds_spans; /* there, or in a path inside */
	struct raw_row now, *before; /* the two latest readings; NULL until there are two */

	/* These are for the stretch of time that was last worked out. */
	struct raw_row part;
	double percentiles[NR_PERCENTILES]; /* NAN if no call has a duration */
	size_t nr_figures;
	struct figure figures[];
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

struct row_path {
	uint32_t parent, flags;
	const char *name;
	struct row *row; /* the first that was made for it, or NULL */
};

struct thread_with_rows {
	uint32_t key;
};

struct rows {
	size_t room; /* for counters */
	struct words counters; /* their names */
	struct words functions; /* the names that are those of --function */
	struct cost costs[NR_BOUNDARY_KINDS][MAX_QUANTITIES];
	bool has_costs;
	bool has_spans;
	bool markers_open_gate; /* and so switch counters */
	bool unscaled;
	bool per_thread;
	bool is_crowded; /* some threads came after MOST_THREAD_ROWS */
	unsigned int runs; /* that have ended; 0 without repeats */

	struct row_path *paths; /* by id */
	struct row **outermost;

	struct numbering names;
	struct path_entry *path_index;
	struct row_entry *row_index;
	struct thread_with_rows *threads;

	struct row **shown; /* outer before inner, and the largest first */
	size_t nr_shown;
};

/* A reading is: begin, add all that the backend has, and work the figures out. */
void rows_begin_reading(struct rows *rows);

/* Paths come in the order of their ids, each once, and before their rows. */
void rows_add_path(struct rows *rows, const struct perfgate_path *path);
void rows_add(struct rows *rows, const struct perfgate_row *from, const struct bin *histogram);

/* These make what is not there yet. The parent 0 is for an outermost region. */
uint32_t rows_path_named(struct rows *rows, uint32_t parent, const char *name);
struct row *rows_row(struct rows *rows, uint32_t tid, uint32_t id);

/* Whether a thread has rows of its own, when there are so many. Its first answer stands. */
bool thread_keeps_rows(struct thread_with_rows **threads, uint32_t tid, size_t nr_rows);

/* The row of all threads with those names, or NULL. */
struct row *rows_find(const struct rows *rows, const char *const *names, size_t count);

/* Fills in the names, outermost first, and returns how many there are. */
size_t row_path(const struct row *row, const char *names[PERFGATE_MAX_LEVELS]);

/* As request > parse, for a terminal. The caller frees it. */
char *row_path_text(const struct row *row);

/* Both have PERFGATE_WORST_CALLS, the longest first. */
void worst_calls_add(struct perfgate_call *worst, const struct perfgate_call *more);

void sums_add(struct perfgate_sums *sums, const struct perfgate_sums *more);

/* Takes a PERFGATE_WAIT_*. */
const char *wait_name(unsigned int kind);

void rows_free(struct rows *rows);

#endif

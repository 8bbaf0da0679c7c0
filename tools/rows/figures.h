/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_ROWS_FIGURES_H
#define TOOLS_ROWS_FIGURES_H

#include "rows/rows.h"

enum extent {
	WHOLE_SESSION, /* with repeats, the mean of the runs */
	SINCE_LAST_READING,
};

/* Works out each row's figures, and which rows are shown. */
void figures_work_out(struct rows *rows, enum extent extent);

/* The latest reading was taken at the end of one of several runs. */
void figures_end_run(struct rows *rows);

/* The standard error of the runs' mean, as a share of it. */
double figure_spread(const struct figure *figure, bool per_call);

/* How many calls have a duration. */
uint64_t row_durations(const struct row *row);
void row_forget_durations(struct row *row);

/* With repeats, the mean of the runs. */
double row_unfinished(const struct rows *rows, const struct row *row);

struct percentile {
	const char *name;
	double share;
};

extern const struct percentile percentiles[NR_PERCENTILES];

/* Whether the boundaries make up over a tenth of an amount; or of any of a row's totals. */
bool is_much_overhead(double overhead, double amount);
bool row_has_much_overhead(const struct rows *rows, const struct row *row);

/* The same for a percentile, against the overhead of an average call. */
bool percentile_has_much_overhead(const struct row *row, enum percentile_id which);

/* The total and the overhead of the time for which threads ran in the row. */
struct figure row_running_time(const struct row *row);

/* Where no thread enters a span or a job, that is the same. */
double row_time_without_waits(const struct row *row);

bool counter_is_clock(const char *name);

#endif

// SPDX-License-Identifier: MIT
/* Makes figures of a backend's sums: totals, scaling, percentiles, overhead, and the spread of runs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "rows/figures.h"
#include "rows/spans.h"
#include "util/containers.h"

#define MUCH_OVERHEAD 0.1

const struct percentile percentiles[] = {
	{ "min", 0 }, { "p50", 0.5 }, { "p90", 0.9 }, { "p99", 0.99 }, { "max", 1 },
};

/* A row is read while its thread runs, so a sum can seem to step back a little. */
static uint64_t less(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

static void find_part(const struct rows *rows, struct row *row, enum extent extent)
{
	static struct perfgate_reading zeros[PERFGATE_MAX_COUNTERS];
	const struct raw_row *before = extent == WHOLE_SESSION || !row->before ?
					       &(struct raw_row){ .counters = zeros } :
					       row->before;
	const struct raw_row *now = &row->now;
	struct perfgate_sums *sums = &row->part.sums;

	*sums = extent == WHOLE_SESSION ? now->sums : (struct perfgate_sums){ 0 };
	sums->calls = less(now->sums.calls + now->settled.open,
			   before->sums.calls + before->settled.open);
	sums->unfinished = less(now->sums.unfinished + now->settled.open,
				before->sums.unfinished + before->settled.open);
	sums->total_ns = less(now->sums.total_ns + now->settled.open_ns,
			      before->sums.total_ns + before->settled.open_ns);
	row->part.settled.suspended_ns =
		less(now->settled.suspended_ns, before->settled.suspended_ns);
	sums->self_ns = less(now->sums.self_ns, before->sums.self_ns);
	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++)
		sums->wait_ns[kind] = less(now->sums.wait_ns[kind], before->sums.wait_ns[kind]);
	for (size_t i = 0; i < rows->room; i++)
		row->part.counters[i] = (struct perfgate_reading){
			less(now->counters[i].count, before->counters[i].count),
			less(now->counters[i].enabled_ns, before->counters[i].enabled_ns),
			less(now->counters[i].running_ns, before->counters[i].running_ns),
		};
	arrfree(row->part.histogram);
	row->part.histogram = histogram_since(now->histogram, before->histogram);
}

static double running_share(struct perfgate_reading reading)
{
	return reading.enabled_ns > reading.running_ns ?
		       (double)reading.running_ns / (double)reading.enabled_ns :
		       1;
}

static double scaled(const struct rows *rows, struct perfgate_reading reading)
{
	double share = running_share(reading);

	return rows->unscaled || !share ? (double)reading.count :
					  rint((double)reading.count / share);
}

static void set_figure(struct figure *figure, double total, double self)
{
	figure->total = total;
	figure->self = self;
	figure->running = 1;
}

static void add_readings(const struct rows *rows, struct perfgate_reading *sums,
			 const struct perfgate_reading *more)
{
	for (size_t i = 0; i < rows->room; i++) {
		sums[i].count += more[i].count;
		sums[i].enabled_ns += more[i].enabled_ns;
		sums[i].running_ns += more[i].running_ns;
	}
}

static void add_up_counters(const struct rows *rows, struct row *row,
			    const struct perfgate_reading *inclusive)
{
	for (size_t i = 0; i < rows->room; i++) {
		set_figure(&row->figures[FIRST_COUNTER + i], scaled(rows, inclusive[i]),
			   scaled(rows, row->part.counters[i]));
		row->figures[FIRST_COUNTER + i].running = running_share(inclusive[i]);
	}
}

/* Regions inside can also be those of a child process, whose time is not in this row. */
static double share_of_inner_waits(const struct row *row)
{
	double room = row->figures[TIME].total - row->figures[TIME].self, waits = 0;

	if (row->holds_spans)
		return 1;
	for (size_t i = 0; i < arrlenu(row->inner); i++)
		waits += row->inner[i]->figures[BLOCKED].total +
			 row->inner[i]->figures[PREEMPTED].total;
	return row->figures[TIME].total && waits > room ? room / waits : 1;
}

static double waited(const struct row *row)
{
	return row->figures[BLOCKED].total + row->figures[PREEMPTED].total;
}

/*
 * The time for which threads were in the row's path. Several can be in one span, and a thread that enters
 * a span or a job from elsewhere has left the path of its own region meanwhile.
 */
static double threads_time(const struct row *row)
{
	double total = row->figures[TIME].total, sum = row->figures[TIME].self;

	for_each(inner, row->inner)
		sum += (*inner)->figures[RUNNING].total + waited(*inner);
	if (row->holds_spans)
		return sum;
	return row->path ? fmin(sum, total) : total;
}

static void add_up_times(struct row *row)
{
	const struct perfgate_sums *sums = &row->part.sums;
	double share;

	set_figure(&row->figures[CALLS], (double)sums->calls, (double)sums->calls);
	set_figure(&row->figures[TIME], (double)sums->total_ns, (double)sums->self_ns);
	share = share_of_inner_waits(row);
	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++) {
		struct figure *wait = &row->figures[BLOCKED + kind];

		set_figure(wait, (double)sums->wait_ns[kind], (double)sums->wait_ns[kind]);
		for (size_t i = 0; i < arrlenu(row->inner); i++)
			wait->total += floor(share * row->inner[i]->figures[BLOCKED + kind].total);
	}
	set_figure(&row->figures[SUSPENDED],
		   fmin((double)row->part.settled.suspended_ns, (double)sums->total_ns), 0);
	set_figure(&row->figures[RUNNING], fmax(threads_time(row) - waited(row), 0), 0);
}

static const struct cost *cost_of(const struct rows *rows, const struct row *row, size_t quantity)
{
	return &rows->costs[words_have(&rows->functions, row->name) ? BY_FUNCTION : BY_MARKER]
			   [quantity];
}

static void estimate_overhead(const struct rows *rows, struct row *row, size_t quantity)
{
	const struct cost *cost = cost_of(rows, row, quantity);
	bool opens_gate = !row->outer && (rows->markers_open_gate || !row->path ||
					  words_have(&rows->functions, row->name));
	struct figure *figure = &row->figures[quantity];
	double inner = 0;

	figure->self_overhead =
		row->figures[CALLS].total * (opens_gate ? cost->outermost : cost->inside);
	for (size_t i = 0; i < arrlenu(row->inner); i++) {
		figure->self_overhead += row->inner[i]->figures[CALLS].total *
					 cost_of(rows, row->inner[i], quantity)->outside;
		inner += row->inner[i]->figures[quantity].overhead;
	}
	figure->self_overhead = fmin(figure->self_overhead, figure->self);
	figure->overhead = fmin(figure->self_overhead + inner, figure->total);
}

/* The shortest call and the longest few are known exactly, unless the span is part of a session. */
static double percentile_of(const struct row *row, double share)
{
	const struct perfgate_sums *exact = &row->part.sums, *bounds = &row->now.sums;
	uint64_t count = row_durations(row);
	uint64_t rank = (uint64_t)fmax(ceil(share * (double)count - 1e-9), 1);

	if (!count)
		return NAN;
	if (count - rank < PERFGATE_WORST_CALLS && exact->worst[count - rank].duration_ns)
		return (double)exact->worst[count - rank].duration_ns;
	if (rank == 1 && exact->min_ns)
		return (double)exact->min_ns;
	return fmin(fmax(bucket_middle(histogram_bucket_at(row->part.histogram, rank)),
			 (double)bounds->min_ns),
		    (double)(exact->worst[PERFGATE_WORST_CALLS - 1].duration_ns ?:
				     bounds->worst[0].duration_ns		?:
										  UINT64_MAX));
}

/* Adds the row's counters, with those of the rows inside, to outer_counters. */
static void work_out(const struct rows *rows, struct row *row, enum extent extent,
		     struct perfgate_reading *outer_counters)
{
	struct perfgate_reading inclusive[PERFGATE_MAX_COUNTERS] = { 0 };

	for_each(inner, row->inner)
		work_out(rows, *inner, extent, inclusive);
	find_part(rows, row, extent);
	add_up_times(row);
	add_readings(rows, inclusive, row->part.counters);
	add_readings(rows, outer_counters, inclusive);
	add_up_counters(rows, row, inclusive);
	for (size_t i = 0; i < NR_PERCENTILES; i++)
		row->percentiles[i] = percentile_of(row, percentiles[i].share);
	for (size_t quantity = TIME; quantity < FIRST_COUNTER + rows->room; quantity++)
		estimate_overhead(rows, row, quantity);
	row->figures[BLOCKED].overhead =
		fmin(row->figures[TIME].overhead * cost_of(rows, row, TIME)->blocked_share,
		     row->figures[BLOCKED].total);
}

static void take_mean(struct figure *figure, double runs)
{
	figure->total /= runs;
	figure->self /= runs;
	figure->overhead /= runs;
	figure->self_overhead /= runs;
	if (figure->spreads)
		figure->spreads->of_total.runs = runs;
}

static int compare_rows(const void *a, const void *b, void *data)
{
	const struct row *left = *(struct row *const *)a, *right = *(struct row *const *)b;
	const struct rows *rows = data;

	if (left->tid != right->tid)
		return left->tid - 1 < right->tid - 1 ? -1 : 1;
	for (size_t quantity = TIME; quantity < FIRST_COUNTER + rows->room; quantity++) {
		double more = right->figures[quantity].total - left->figures[quantity].total;

		if (more)
			return more > 0 ? 1 : -1;
	}
	return strcmp(left->name, right->name);
}

/* A table of counters has no place for waits. */
static bool is_empty(const struct rows *rows, const struct row *row)
{
	for (size_t quantity = 0; quantity < FIRST_COUNTER + rows->room; quantity++) {
		if (row->figures[quantity].total &&
		    (!rows->room || quantity < BLOCKED || quantity >= FIRST_COUNTER))
			return false;
	}
	return !row_durations(row) && !row->figures[TIME].self;
}

static void show(struct rows *rows, struct row **siblings, bool means)
{
	if (siblings)
		qsort_r((void *)siblings, arrlenu(siblings), sizeof(struct row *), compare_rows,
			rows);
	for_each(each, siblings) {
		struct row *row = *each;

		if (row->hidden)
			continue;
		for (size_t quantity = 0; means && quantity < FIRST_COUNTER + rows->room;
		     quantity++)
			take_mean(&row->figures[quantity], rows->runs);
		arrput(rows->shown, row);
		show(rows, row->inner, means);
		if (arrlast(rows->shown) == row && is_empty(rows, row))
			(void)arrpop(rows->shown);
	}
}

void figures_work_out(struct rows *rows, enum extent extent)
{
	struct perfgate_reading all[PERFGATE_MAX_COUNTERS] = { 0 };

	spans_settle(rows);
	for_each(row, rows->outermost)
		work_out(rows, *row, extent, all);
	arrfree(rows->shown);
	show(rows, rows->outermost, extent == WHOLE_SESSION && rows->runs > 1);
	rows->nr_shown = arrlenu(rows->shown);
}

static void add_run(struct spread *spread, double value)
{
	spread->runs++;
	spread->sum += value;
	spread->squares += value * value;
}

double figure_spread(const struct figure *figure, bool per_call)
{
	const struct spreads *both = figure->spreads ?: &(struct spreads){ 0 };
	const struct spread *spread = per_call ? &both->per_call : &both->of_total;
	double mean = spread->sum / spread->runs;

	if (spread->runs < 2 || !mean)
		return 0;
	return sqrt(fmax(spread->squares - spread->sum * mean, 0) / (spread->runs - 1) /
		    spread->runs) /
	       mean;
}

void figures_end_run(struct rows *rows)
{
	figures_work_out(rows, SINCE_LAST_READING);
	rows->runs++;
	for (size_t i = 0; i < rows->nr_shown; i++) {
		for (size_t quantity = 0; quantity < FIRST_COUNTER + rows->room; quantity++) {
			struct figure *figure = &rows->shown[i]->figures[quantity];
			double calls = rows->shown[i]->figures[CALLS].total;

			if (!figure->spreads)
				figure->spreads = allocated(calloc(1, sizeof(*figure->spreads)));
			add_run(&figure->spreads->of_total, figure->total);
			if (calls)
				add_run(&figure->spreads->per_call, figure->total / calls);
		}
	}
}

uint64_t row_durations(const struct row *row)
{
	return histogram_calls(row->part.histogram);
}

void row_forget_durations(struct row *row)
{
	arrfree(row->part.histogram);
	memset(row->part.sums.worst, 0, sizeof(row->part.sums.worst));
	for (size_t i = 0; i < NR_PERCENTILES; i++)
		row->percentiles[i] = NAN;
}

double row_unfinished(const struct rows *rows, const struct row *row)
{
	return (double)row->part.sums.unfinished / (rows->runs ?: 1);
}

bool is_much_overhead(double overhead, double amount)
{
	return overhead > MUCH_OVERHEAD * amount;
}

bool row_has_much_overhead(const struct rows *rows, const struct row *row)
{
	for (size_t quantity = TIME; quantity < FIRST_COUNTER + rows->counters.count; quantity++) {
		if (quantity != BLOCKED &&
		    is_much_overhead(row->figures[quantity].overhead, row->figures[quantity].total))
			return true;
	}
	return false;
}

bool percentile_has_much_overhead(const struct row *row, enum percentile_id which)
{
	return is_much_overhead(row->figures[TIME].overhead,
				row->figures[CALLS].total * row->percentiles[which]);
}

struct figure row_running_time(const struct row *row)
{
	const struct figure *all = row->figures;
	double total = all[RUNNING].total;

	return (struct figure){ .total = total,
				.overhead =
					fmin(all[TIME].overhead - all[BLOCKED].overhead, total) };
}

double row_time_without_waits(const struct row *row)
{
	return fmax(row->figures[TIME].total - waited(row), 0);
}

bool counter_is_clock(const char *name)
{
	return strstr(name, "cpu-clock") || strstr(name, "task-clock");
}

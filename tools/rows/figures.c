// SPDX-License-Identifier: MIT
/* Makes figures of the module's sums: totals, scaling, percentiles, overhead, and the spread of runs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "rows/figures.h"
#include "util/util.h"

#define MUCH_OVERHEAD 0.1

const struct percentile percentiles[] = {
	{ "min", 0 }, { "p50", 0.5 }, { "p90", 0.9 }, { "p99", 0.99 }, { "max", 1 },
};

/* A row is read while its thread runs, so a sum can seem to step back a little. */
static uint64_t less(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

static void find_span(const struct rows *rows, struct row *row, enum span span)
{
	static struct perfgate_reading zeros[PERFGATE_MAX_COUNTERS];
	const struct raw_row *before =
		span == WHOLE_SESSION ? &(struct raw_row){ .counters = zeros } : &row->before;
	const struct raw_row *now = &row->now;
	struct perfgate_sums *sums = &row->span.sums;

	*sums = span == WHOLE_SESSION ? now->sums : (struct perfgate_sums){ 0 };
	sums->calls = less(now->sums.calls, before->sums.calls);
	sums->unfinished = less(now->sums.unfinished, before->sums.unfinished);
	sums->total_ns = less(now->sums.total_ns, before->sums.total_ns);
	sums->self_ns = less(now->sums.self_ns, before->sums.self_ns);
	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++)
		sums->wait_ns[kind] = less(now->sums.wait_ns[kind], before->sums.wait_ns[kind]);
	for (size_t i = 0; i < rows->room; i++)
		row->span.counters[i] = (struct perfgate_reading){
			less(now->counters[i].count, before->counters[i].count),
			less(now->counters[i].enabled_ns, before->counters[i].enabled_ns),
			less(now->counters[i].running_ns, before->counters[i].running_ns),
		};
	if (now->histogram && !row->span.histogram)
		row->span.histogram = allocated(calloc(PERFGATE_BUCKETS, sizeof(uint64_t)));
	for (size_t i = 0; now->histogram && i < PERFGATE_BUCKETS; i++)
		row->span.histogram[i] =
			less(now->histogram[i], before->histogram ? before->histogram[i] : 0);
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

static void add_up_counters(const struct rows *rows, struct row *row)
{
	for (size_t i = 0; i < rows->room; i++) {
		struct perfgate_reading *sum = &row->inclusive[i];

		*sum = row->span.counters[i];
		for (size_t j = 0; j < row->nr_inner; j++) {
			sum->count += row->inner[j]->inclusive[i].count;
			sum->enabled_ns += row->inner[j]->inclusive[i].enabled_ns;
			sum->running_ns += row->inner[j]->inclusive[i].running_ns;
		}
		set_figure(&row->figures[FIRST_COUNTER + i], scaled(rows, *sum),
			   scaled(rows, row->span.counters[i]));
		row->figures[FIRST_COUNTER + i].running = running_share(*sum);
	}
}

/* Regions inside can also be those of a child process, whose time is not in this row. */
static double share_of_inner_waits(const struct row *row)
{
	double room = row->figures[TIME].total - row->figures[TIME].self, waits = 0;

	for (size_t i = 0; i < row->nr_inner; i++)
		waits += row->inner[i]->figures[BLOCKED].total +
			 row->inner[i]->figures[PREEMPTED].total;
	return row->figures[TIME].total && waits > room ? room / waits : 1;
}

static void add_up_times(struct row *row)
{
	const struct perfgate_sums *sums = &row->span.sums;
	double share;

	set_figure(&row->figures[CALLS], (double)sums->calls, (double)sums->calls);
	set_figure(&row->figures[TIME], (double)sums->total_ns, (double)sums->self_ns);
	share = share_of_inner_waits(row);
	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++) {
		struct figure *wait = &row->figures[BLOCKED + kind];

		set_figure(wait, (double)sums->wait_ns[kind], (double)sums->wait_ns[kind]);
		for (size_t i = 0; i < row->nr_inner; i++)
			wait->total += floor(share * row->inner[i]->figures[BLOCKED + kind].total);
	}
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
	for (size_t i = 0; i < row->nr_inner; i++) {
		figure->self_overhead += row->inner[i]->figures[CALLS].total *
					 cost_of(rows, row->inner[i], quantity)->outside;
		inner += row->inner[i]->figures[quantity].overhead;
	}
	figure->self_overhead = fmin(figure->self_overhead, figure->self);
	figure->overhead = fmin(figure->self_overhead + inner, figure->total);
}

static void work_out(const struct rows *rows, struct row *row, enum span span)
{
	for (size_t i = 0; i < row->nr_inner; i++)
		work_out(rows, row->inner[i], span);
	find_span(rows, row, span);
	add_up_times(row);
	add_up_counters(rows, row);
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
	figure->of_total.runs = runs;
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
	return !row_durations(row);
}

static void show_inner(struct rows *rows, struct row *outer, bool means)
{
	if (outer->nr_inner)
		qsort_r((void *)outer->inner, outer->nr_inner, sizeof(struct row *), compare_rows,
			rows);
	for (size_t i = 0; i < outer->nr_inner; i++) {
		struct row *row = outer->inner[i];
		size_t place = rows->nr_shown;

		if (row->hidden)
			continue;
		for (size_t quantity = 0; means && quantity < FIRST_COUNTER + rows->room;
		     quantity++)
			take_mean(&row->figures[quantity], rows->runs);
		rows->shown = grown((void *)rows->shown, rows->nr_shown, sizeof(struct row *));
		rows->shown[rows->nr_shown++] = row;
		show_inner(rows, row, means);
		if (rows->nr_shown == place + 1 && is_empty(rows, row))
			rows->nr_shown--;
	}
}

void figures_work_out(struct rows *rows, enum span span)
{
	for (size_t i = 0; i < rows->top.nr_inner; i++)
		work_out(rows, rows->top.inner[i], span);
	free((void *)rows->shown);
	rows->shown = NULL;
	rows->nr_shown = 0;
	show_inner(rows, &rows->top, span == WHOLE_SESSION && rows->runs > 1);
}

static void add_run(struct spread *spread, double value)
{
	spread->runs++;
	spread->sum += value;
	spread->squares += value * value;
}

double figure_spread(const struct figure *figure, bool per_call)
{
	const struct spread *spread = per_call ? &figure->per_call : &figure->of_total;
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

			add_run(&figure->of_total, figure->total);
			if (calls)
				add_run(&figure->per_call, figure->total / calls);
		}
	}
}

uint64_t row_durations(const struct row *row)
{
	uint64_t count = 0;

	for (size_t i = 0; row->span.histogram && i < PERFGATE_BUCKETS; i++)
		count += row->span.histogram[i];
	return count;
}

double bucket_middle(size_t index)
{
	return floor(
		(double)(PERFGATE_BUCKET_START_NS(index) + PERFGATE_BUCKET_START_NS(index + 1)) /
		2);
}

/* The shortest call and the longest few are known exactly, unless the span is part of a session. */
double row_percentile(const struct row *row, double share)
{
	const struct perfgate_sums *exact = &row->span.sums, *bounds = &row->now.sums;
	uint64_t count = row_durations(row), seen = 0;
	uint64_t rank = (uint64_t)fmax(ceil(share * (double)count - 1e-9), 1);
	size_t index = 0;

	if (!count)
		return 0;
	if (count - rank < PERFGATE_WORST_CALLS && exact->worst[count - rank].duration_ns)
		return (double)exact->worst[count - rank].duration_ns;
	if (rank == 1 && exact->min_ns)
		return (double)exact->min_ns;
	while ((seen += row->span.histogram[index]) < rank)
		index++;
	return fmin(fmax(bucket_middle(index), (double)bounds->min_ns),
		    (double)(exact->worst[PERFGATE_WORST_CALLS - 1].duration_ns ?:
				     bounds->worst[0].duration_ns));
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

bool percentile_has_much_overhead(const struct row *row, double share)
{
	return row_durations(row) &&
	       is_much_overhead(row->figures[TIME].overhead,
				row->figures[CALLS].total * row_percentile(row, share));
}

struct figure row_running_time(const struct row *row)
{
	const struct figure *all = row->figures;
	double total = fmax(all[TIME].total - all[BLOCKED].total - all[PREEMPTED].total, 0);

	return (struct figure){ .total = total,
				.overhead =
					fmin(all[TIME].overhead - all[BLOCKED].overhead, total) };
}

bool counter_is_clock(const char *name)
{
	return strstr(name, "cpu-clock") || strstr(name, "task-clock");
}

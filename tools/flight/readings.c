// SPDX-License-Identifier: MIT
/* A backend's rows cover the whole run. Those of a saved file are the difference of two readings. */
#include <sys/param.h>

#include "flight/readings.h"
#include "util/containers.h"

#define MOST_READINGS 32

struct kept_row {
	uint32_t key; /* its path's id */
	struct perfgate_sums sums;
	struct perfgate_span_sums spans;
	struct bin *histogram;
};

static struct reading *readings;

static void drop(size_t index)
{
	for (size_t i = 0; i < hmlenu(readings[index].rows); i++)
		arrfree(readings[index].rows[i].histogram);
	hmfree(readings[index].rows);
	arrdel(readings, index);
}

/* The row (other) is made again from those that it stands for. */
static void copy_rows(struct reading *reading, const struct rows *rows, struct row *const *siblings)
{
	for_each(each, siblings) {
		const struct raw_row *now = &(*each)->now;

		if ((*each)->path < arrlenu(rows->paths)) {
			/* hmputs() evaluates its argument twice. */
			struct kept_row kept = { (*each)->path, now->sums, now->spans,
						 histogram_since(now->histogram, NULL) };

			hmputs(reading->rows, kept);
		}
		copy_rows(reading, rows, (*each)->inner);
	}
}

void readings_add(const struct rows *rows, uint64_t before_ns)
{
	struct reading reading = { before_ns, monotonic_ns(), before_ns, NULL };

	if (arrlen(readings) == MOST_READINGS)
		drop(MOST_READINGS / 2);
	copy_rows(&reading, rows, rows->outermost);
	arrput(readings, reading);
}

const struct reading *readings_latest(void)
{
	return &arrlast(readings);
}

const struct reading *readings_want(uint64_t time_ns)
{
	uint64_t now_ns = monotonic_ns();
	struct reading *found = &arrlast(readings);

	while (found > readings && found->after_ns > time_ns)
		found--;
	found->wanted_ns = now_ns;
	return found;
}

uint64_t readings_forget(uint64_t wanted_ns, uint64_t from_ns)
{
	for (size_t i = arrlenu(readings) - 1; i--;) {
		if (MAX(readings[i].wanted_ns, readings[i + 1].after_ns + 2 * SECOND) < wanted_ns ||
		    readings[i].before_ns < from_ns)
			drop(i);
	}
	return readings->before_ns;
}

static void subtract_sums(struct perfgate_row *row, const struct kept_row *now,
			  const struct kept_row *before)
{
	struct perfgate_sums *sums = &row->sums;

	sums->unfinished = minus(now->sums.unfinished, before->sums.unfinished);
	sums->total_ns = minus(now->sums.total_ns, before->sums.total_ns);
	sums->self_ns = minus(now->sums.self_ns, before->sums.self_ns);
	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++)
		sums->wait_ns[kind] = minus(now->sums.wait_ns[kind], before->sums.wait_ns[kind]);
	/* Otherwise the shortest is known only to its bucket. */
	if (!before->histogram || now->sums.min_ns != before->sums.min_ns)
		sums->min_ns = now->sums.min_ns;
	row->spans = now->spans;
	row->spans.calls = minus(now->spans.calls, before->spans.calls);
	row->spans.total_ns = minus(now->spans.total_ns, before->spans.total_ns);
	row->spans.suspended_ns = minus(now->spans.suspended_ns, before->spans.suspended_ns);
	row->spans.early_ns = minus(now->spans.early_ns, before->spans.early_ns);
}

/* The calls with a record need not be the longest, so the list ends where the histogram disagrees. */
static void find_worst(struct row *row, const struct row *path, const struct call *known)
{
	const struct bin *histogram = row->now.histogram;
	uint64_t calls = histogram_calls(histogram);
	size_t rank = 0;

	for_each(call, known) {
		size_t bucket = bucket_of_duration((double)call_length(call)), due;

		if (call->path != path || rank == MIN(calls, PERFGATE_WORST_CALLS))
			continue;
		due = histogram_bucket_at(histogram, calls - rank);
		if (bucket < due)
			return;
		if (bucket == due)
			row->now.sums.worst[rank++] =
				(struct perfgate_call){ call->start_ns, call_length(call),
							call->tid, 0 };
	}
}

static void end_span(struct raw_row *row, uint64_t length_ns)
{
	row->sums.total_ns += length_ns;
	row->spans.calls++;
	row->spans.total_ns += length_ns;
	row->spans.open = minus(row->spans.open, 1);
	row->spans.open_ns = row->spans.open ? minus(row->spans.open_ns, length_ns) : 0;
}

static void add_calls(struct row *row, const struct call *open, const struct call *known)
{
	const char *names[PERFGATE_MAX_LEVELS];
	const struct row *path = call_path(names, row->path ? row_path(row, names) : 0);
	struct perfgate_sums *sums = &row->now.sums;
	uint64_t nr_open = 0;

	for_each(call, open)
		nr_open += call->path == path && !call->is_span;
	sums->unfinished = MAX(sums->unfinished, nr_open);
	for_each(call, known) {
		if (call->path != path || !call->is_open)
			continue;
		histogram_add(&row->now.histogram, bucket_of_duration((double)call_length(call)),
			      1);
		if (call->is_span)
			end_span(&row->now, call_length(call));
		else
			sums->unfinished = minus(sums->unfinished, 1);
	}
	sums->calls = histogram_calls(row->now.histogram) + sums->unfinished;
	find_worst(row, path, known);
}

struct rows *readings_subtract(const struct rows *like, const struct reading *first,
			       const struct reading *last, const struct call *open,
			       const struct call *known)
{
	struct rows *rows = allocated(calloc(1, sizeof(*rows)));

	memcpy(rows->costs, like->costs, sizeof(rows->costs));
	rows->has_costs = like->has_costs;
	for (size_t i = 0; i < like->functions.count; i++)
		words_add(&rows->functions, like->functions.list[i]);
	for_each(each, like->paths) {
		struct perfgate_path path = { .parent = each->parent, .flags = each->flags };

		snprintf(path.name, sizeof(path.name), "%s", each->name);
		rows_add_path(rows, &path);
	}
	if (!rows->paths)
		rows_add_path(rows, &(struct perfgate_path){ 0 });
	for (size_t i = 0; i < hmlenu(last->rows); i++) {
		const struct kept_row *now = &last->rows[i], none = { 0 };
		const struct kept_row *before = hmfind(first->rows, now->key) ?: &none;
		struct perfgate_row gained = { .path = now->key };
		struct row *row = rows_row(rows, 0, now->key);

		subtract_sums(&gained, now, before);
		row->now.sums = gained.sums;
		row->now.spans = gained.spans;
		row->now.histogram = histogram_since(now->histogram, before->histogram);
		add_calls(row, open, known);
	}
	return rows;
}

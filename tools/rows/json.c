// SPDX-License-Identifier: MIT
/* Rows for programs, in the one form that --gate-report, perfgate report and perf stat's -j share. */
#include <math.h>
#include <stdlib.h>

#include "rows/figures.h"
#include "rows/print.h"
#include "rows/ratios.h"
#include "util/containers.h"

#define DIGITS JSON_REAL_PRECISION(12)

static json_t *figure_json(const struct rows *rows, const struct row *row, size_t quantity,
			   bool per_call)
{
	const struct figure *figure = &row->figures[quantity];
	double divisor = row_divisor(row, per_call);
	json_t *object = json_object();
	bool known = figure->running && divisor;

	put_member(object, "total", known ? number_json(figure->total / divisor) : json_null());
	put_member(object, "self", known ? number_json(figure->self / divisor) : json_null());
	if (rows->has_costs && known)
		put_member(object, "overhead", number_json(rint(figure->overhead) / divisor));
	if (figure->running < 1)
		put_member(object, "running_percent", json_real(100 * figure->running));
	if (rows->runs > 1)
		put_member(object, "spread_percent",
			   json_real(100 * figure_spread(figure, per_call)));
	return object;
}

static void add_times(json_t *object, const struct rows *rows, const struct row *row, bool per_call)
{
	json_t *time = put_member(object, "time_ns", figure_json(rows, row, TIME, per_call));
	json_t *waits = put_member(object, "wait_ns", json_object());
	double divisor = row_divisor(row, per_call);

	for (size_t i = 0; !isnan(row->percentiles[P50]) && i < ARRAY_SIZE(percentiles); i++)
		put_member(time, percentiles[i].name, number_json(row->percentiles[i]));
	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++)
		put_member(waits, wait_name(kind),
			   divisor ? number_json(row->figures[BLOCKED + kind].total / divisor) :
				     json_null());
	if (row->has_spans)
		put_member(waits, "suspended",
			   divisor ? number_json(row->figures[SUSPENDED].total / divisor) :
				     json_null());
	if (divisor && (row->holds_spans ||
			fabs(row->figures[RUNNING].total - row_time_without_waits(row)) >= 1))
		put_member(time, "running", number_json(row->figures[RUNNING].total / divisor));
}

static void add_counters(json_t *object, const struct rows *rows, const struct row *row,
			 bool per_call)
{
	json_t *counters = put_member(object, "counters", json_object());
	json_t *values = put_member(object, "ratios", json_object());
	struct ratio *ratios = ratios_find(rows);

	for (size_t i = 0; i < rows->counters.count; i++)
		put_named(counters, rows->counters.list[i],
			  figure_json(rows, row, FIRST_COUNTER + i, per_call));
	for (const struct ratio *ratio = ratios; ratio->name; ratio++) {
		if (!isnan(ratio_of(ratio, row)))
			put_named(values, ratio->name, json_real(ratio_of(ratio, row)));
	}
	ratios_free(ratios);
}

static void mark_if(json_t *list, const char *name, bool much)
{
	if (much)
		put_element(list, text_json(name));
}

/* The times that have a ! in the table. */
static json_t *marked_json(const struct row *row)
{
	const struct figure *time = &row->figures[TIME], *blocked = &row->figures[BLOCKED];
	struct figure running = row_running_time(row);
	json_t *list = json_array();

	mark_if(list, "total", is_much_overhead(time->overhead, time->total));
	mark_if(list, "self", is_much_overhead(time->self_overhead, time->self));
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		mark_if(list, percentiles[i].name, percentile_has_much_overhead(row, i));
	mark_if(list, "running", is_much_overhead(running.overhead, running.total));
	mark_if(list, "blocked", is_much_overhead(blocked->overhead, blocked->total));
	return list;
}

static void add_figures(json_t *object, const struct rows *rows, const struct row *row,
			bool per_call)
{
	if (rows->per_thread) {
		put_member(object, "tid", count_json(row->tid));
		put_member(object, "comm", text_json(row->comm));
	}
	put_member(object, "calls", number_json(row->figures[CALLS].total));
	put_member(object, "unfinished", number_json(row_unfinished(rows, row)));
	put_member(object, "high_overhead", json_boolean(row_has_much_overhead(rows, row)));
	put_member(object, "marked", marked_json(row));
	add_times(object, rows, row, per_call);
	if (rows->counters.count)
		add_counters(object, rows, row, per_call);
}

json_t *call_json(const struct perfgate_call *call)
{
	json_t *object = json_object();

	put_member(object, "duration_ns", count_json(call->duration_ns));
	put_member(object, "tid", count_json(call->tid));
	put_member(object, "start_ns", count_json(call->start_ns));
	return object;
}

void row_add_json(json_t *object, const struct rows *rows, const struct row *row)
{
	const struct perfgate_call *calls = row->part.sums.worst;
	json_t *worst, *histogram;

	add_figures(object, rows, row, false);
	worst = put_member(object, "worst", json_array());
	for (size_t i = 0; i < PERFGATE_WORST_CALLS && calls[i].duration_ns; i++)
		put_element(worst, call_json(&calls[i]));
	histogram = put_member(object, "histogram", json_array());
	for_each(bin, row->part.histogram)
		put_element(histogram,
			    json_pack("[III]", (json_int_t)PERFGATE_BUCKET_START_NS(bin->bucket),
				      (json_int_t)PERFGATE_BUCKET_START_NS(bin->bucket + 1),
				      (json_int_t)bin->calls));
}

static void add_path(json_t *object, const struct row *row)
{
	json_t *path = put_member(object, "path", json_array());
	const char *names[PERFGATE_MAX_LEVELS];
	size_t levels = row_path(row, names);

	for (size_t level = 0; level < levels; level++)
		put_element(path, text_json(names[level]));
}

void rows_print_in_json(FILE *out, const struct rows *rows, json_t *report)
{
	struct json_stream list;

	put_member(report, "runs", count_json(rows->runs ?: 1));
	list = json_stream_begin(out, report, "by_region");
	for (size_t i = 0; i < rows->nr_shown; i++) {
		json_t *object = json_object();

		add_path(object, rows->shown[i]);
		row_add_json(object, rows, rows->shown[i]);
		json_stream_put(&list, object);
	}
	json_stream_end(&list);
}

void rows_print_json_lines(FILE *out, const struct rows *rows, const struct row_style *style)
{
	for (size_t i = 0; i < rows->nr_shown; i++) {
		json_t *object = json_object();

		if (style->interval)
			put_member(object, "interval", json_real(strtod(style->interval, NULL)));
		add_path(object, rows->shown[i]);
		add_figures(object, rows, rows->shown[i], style->per_call);
		json_dumpf(object, out, DIGITS);
		fputc('\n', out);
		json_decref(object);
	}
}

// SPDX-License-Identifier: MIT
/* Reads back what json.c wrote. */
#include <limits.h>
#include <math.h>

#include "rows/figures.h"
#include "rows/from_json.h"
#include "util/containers.h"
#include "util/escape.h"
#include "util/json.h"

struct seen_row {
	struct row *key;
};

static uint64_t whole(double amount)
{
	return amount >= 0x1p64 ? UINT64_MAX : amount > 0 ? (uint64_t)rint(amount) : 0;
}

uint64_t amount_from_json(const json_t *value)
{
	return json_is_integer(value) ? (uint64_t)json_integer_value(value) :
					whole(json_number_value(value));
}

static void load_amount(struct figure *figure, const json_t *total)
{
	figure->total = figure->self = json_number_value(total);
	figure->running = json_is_number(total);
}

static void load_figure(struct rows *rows, struct figure *figure, const json_t *object)
{
	const json_t *overhead = json_object_get(object, "overhead");

	load_amount(figure, json_object_get(object, "total"));
	figure->self = json_number_value(json_object_get(object, "self"));
	figure->overhead = json_number_value(overhead);
	figure->running = fmin(figure->running, number_member(object, "running_percent") / 100);
	rows->has_costs |= overhead != NULL;
}

static void load_durations(struct row *row, const json_t *object)
{
	const json_t *time = json_object_get(object, "time_ns");
	struct perfgate_sums *sums = &row->part.sums;
	json_t *item;
	size_t i;

	for (i = 0; i < NR_PERCENTILES; i++)
		row->percentiles[i] = number_member(time, percentiles[i].name);
	sums->min_ns = amount_from_json(json_object_get(time, "min"));
	json_array_foreach(json_object_get(object, "worst"), i, item) {
		if (i < PERFGATE_WORST_CALLS)
			sums->worst[i] = (struct perfgate_call){
				.start_ns = amount_from_json(json_object_get(item, "start_ns")),
				.duration_ns =
					amount_from_json(json_object_get(item, "duration_ns")),
				.tid = amount_from_json(json_object_get(item, "tid")),
			};
	}
	json_array_foreach(json_object_get(object, "histogram"), i, item)
		histogram_add(&row->part.histogram,
			      bucket_of_duration(json_number_value(json_array_get(item, 0))),
			      amount_from_json(json_array_get(item, 2)));
}

static void load_spans(struct rows *rows, struct row *row, const json_t *object)
{
	const json_t *suspended = json_object_get(json_object_get(object, "wait_ns"), "suspended");
	const json_t *running = json_object_get(json_object_get(object, "time_ns"), "running");

	row->has_spans = suspended != NULL;
	row->holds_spans = running != NULL;
	rows->has_spans |= row->has_spans;
	load_amount(&row->figures[SUSPENDED], suspended);
	row->figures[RUNNING].total =
		running ? json_number_value(running) : row_time_without_waits(row);
}

static void load_row(struct rows *rows, struct row *row, const json_t *object)
{
	const json_t *waits = json_object_get(object, "wait_ns");
	const json_t *counters = json_object_get(object, "counters");

	snprintf(row->comm, sizeof(row->comm), "%s", text_member(object, "comm") ?: "");
	load_amount(&row->figures[CALLS], json_object_get(object, "calls"));
	load_figure(rows, &row->figures[TIME], json_object_get(object, "time_ns"));
	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++)
		load_amount(&row->figures[BLOCKED + kind], json_object_get(waits, wait_name(kind)));
	load_spans(rows, row, object);
	for (size_t i = 0; i < rows->counters.count; i++)
		load_figure(rows, &row->figures[FIRST_COUNTER + i],
			    json_object_get(counters, rows->counters.list[i]));
	row->part.sums.calls = whole(row->figures[CALLS].total * rows->runs);
	row->part.sums.unfinished = whole(number_member(object, "unfinished") * rows->runs);
	load_durations(row, object);
}

static void find_counters(struct rows *rows, json_t *list, const char *shown)
{
	json_t *object, *figure;
	const char *name;
	size_t i;

	json_array_foreach(list, i, object) {
		json_object_foreach(json_object_get(object, "counters"), name, figure) {
			if (!words_have(&rows->counters, name))
				words_add(&rows->counters, name);
			if (rows->counters.count > PERFGATE_MAX_COUNTERS)
				die("'%s' is damaged: it has more than %d counters. Make it again",
				    shown, PERFGATE_MAX_COUNTERS);
		}
	}
	rows->room = rows->counters.count;
}

static struct row *row_of(struct rows *rows, const json_t *object)
{
	uint32_t path = 0;
	json_t *name;
	size_t level;

	json_array_foreach(json_object_get(object, "path"), level, name)
		path = rows_path_named(rows, path, json_string_value(name));
	return rows_row(rows, amount_from_json(json_object_get(object, "tid")), path);
}

static bool has_figures(const json_t *object)
{
	return json_object_get(object, "calls") || json_object_get(object, "time_ns") ||
	       json_object_get(object, "wait_ns") || json_object_get(object, "counters");
}

struct rows *rows_from_json(json_t *report, const char *shown)
{
	json_t *list = json_object_get(report, "by_region"), *object;
	struct rows *rows = allocated(calloc(1, sizeof(*rows)));
	struct seen_row *seen = NULL;
	size_t i;

	rows->runs = (unsigned int)fmin(fmax(number_member(report, "runs"), 1), UINT_MAX);
	find_counters(rows, list, shown);
	rows_add_path(rows, &(struct perfgate_path){ 0 });
	json_array_foreach(list, i, object) {
		struct row *row = row_of(rows, object);

		if (hmfind(seen, row))
			die("'%s' is damaged: it has two rows for %s. Make it again", shown,
			    row_path_text(row));
		hmputs(seen, (struct seen_row){ row });
		if (!has_figures(object))
			continue;
		rows->per_thread |= json_object_get(object, "tid") != NULL;
		load_row(rows, row, object);
		arrput(rows->shown, row);
	}
	hmfree(seen);
	rows->nr_shown = arrlenu(rows->shown);
	if (rows->nr_shown)
		return rows;
	rows_free(rows);
	return NULL;
}

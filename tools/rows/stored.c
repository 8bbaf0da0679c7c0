// SPDX-License-Identifier: MIT
/* The rows of record --durations, in the form in which they follow perf's own data in its file. */
#include <stdlib.h>
#include <string.h>

#include "rows/figures.h"
#include "rows/stored.h"
#include "util/containers.h"
#include "util/escape.h"
#include "util/json.h"
#include "util/trailer.h"
#include "util/util.h"

#define FORMAT 1

#define COST "[fff]" /* the blocked share may follow */
#define PATH "{s:i, s:i, s:s}"
#define ROW "{s:i, s:[IIIIIII], s:o, s:o}"
#define SPANS "[IIIIII]" /* only a row that has any */
#define CALL "[IIi]"
#define BUCKET "[iI]"

typedef json_int_t wide;

static json_t *row_json(const struct row *row)
{
	const struct perfgate_sums *sums = &row->now.sums;
	const struct perfgate_span_sums *spans = &row->now.spans;
	json_t *worst = json_array(), *histogram = json_array(), *entry;

	for (const struct perfgate_call *call = sums->worst;
	     call < sums->worst + PERFGATE_WORST_CALLS && call->duration_ns; call++)
		put_element(worst, json_pack(CALL, (wide)call->start_ns, (wide)call->duration_ns,
					     (int)call->tid));
	for_each(bin, row->now.histogram)
		put_element(histogram, json_pack(BUCKET, (int)bin->bucket, (wide)bin->calls));
	entry = json_pack(ROW, "path", (int)row->path, "sums", (wide)sums->calls,
			  (wide)sums->unfinished, (wide)sums->total_ns, (wide)sums->self_ns,
			  (wide)sums->min_ns, (wide)sums->wait_ns[0], (wide)sums->wait_ns[1],
			  "worst", worst, "histogram", histogram);
	if (spans->calls || spans->open)
		put_member(entry, "spans",
			   json_pack(SPANS, (wide)spans->calls, (wide)spans->total_ns,
				     (wide)spans->suspended_ns, (wide)spans->open,
				     (wide)spans->open_ns, (wide)spans->early_ns));
	return entry;
}

/* The row (other) is made again from those that it stands for. */
static void add_rows(json_t *list, const struct rows *rows, struct row *const *siblings)
{
	for_each(row, siblings) {
		if ((*row)->path < arrlenu(rows->paths))
			put_element(list, row_json(*row));
		add_rows(list, rows, (*row)->inner);
	}
}

bool rows_store(const struct rows *rows, bool has_waits, const char *file)
{
	json_t *all = allocated(json_pack("{s:i, s:b}", "format", FORMAT, "waits", has_waits));
	json_t *costs = put_member(all, "costs", json_array());
	json_t *functions = put_member(all, "functions", json_array());
	json_t *paths = put_member(all, "paths", json_array());

	for (int kind = 0; rows->has_costs && kind < NR_BOUNDARY_KINDS; kind++) {
		const struct cost *cost = &rows->costs[kind][TIME];

		put_element(costs, json_pack("[ffff]", cost->inside, cost->outermost, cost->outside,
					     cost->blocked_share));
	}
	for (size_t i = 0; i < rows->functions.count; i++)
		put_element(functions, text_json(rows->functions.list[i]));
	for_each(path, rows->paths) {
		char *text = in_hexadecimal(path->name);

		put_element(paths, json_pack(PATH, "parent", (int)path->parent, "flags",
					     (int)path->flags, "name", text));
		free(text);
	}
	add_rows(put_member(all, "rows", json_array()), rows, rows->outermost);
	return trailer_add(file, TRAILER_DURATIONS, all);
}

static bool load_path(struct rows *rows, json_t *entry)
{
	struct perfgate_path path = { .id = arrlenu(rows->paths) };
	char name[2 * PERFGATE_MAX_NAME + 1];
	const char *digits;

	if (json_unpack(entry, PATH, "parent", &path.parent, "flags", &path.flags, "name",
			&digits) ||
	    (path.id && path.parent >= path.id) || strlen(digits) >= sizeof(name) ||
	    path.id > 2 * (PERFGATE_MAX_PATHS + 1))
		return false;
	snprintf(name, sizeof(name), "%s", digits);
	memcpy(path.name, name, from_hexadecimal(name));
	rows_add_path(rows, &path);
	return true;
}

static bool load_spans(struct perfgate_span_sums *spans, json_t *list)
{
	return !list ||
	       (!json_unpack(list, SPANS, &spans->calls, &spans->total_ns, &spans->suspended_ns,
			     &spans->open, &spans->open_ns, &spans->early_ns) &&
		spans->suspended_ns <= spans->total_ns);
}

static bool load_row(struct rows *rows, json_t *entry)
{
	struct bin *histogram = NULL;
	struct perfgate_row row = { 0 };
	struct perfgate_sums *sums = &row.sums;
	json_t *worst, *buckets, *item;
	unsigned int bucket;
	wide count;
	size_t i;

	if (json_unpack(entry, ROW, "path", &row.path, "sums", &sums->calls, &sums->unfinished,
			&sums->total_ns, &sums->self_ns, &sums->min_ns, &sums->wait_ns[0],
			&sums->wait_ns[1], "worst", &worst, "histogram", &buckets) ||
	    row.path >= arrlenu(rows->paths) || json_array_size(worst) > PERFGATE_WORST_CALLS ||
	    !load_spans(&row.spans, json_object_get(entry, "spans")))
		return false;
	json_array_foreach(worst, i, item) {
		if (json_unpack(item, CALL, &sums->worst[i].start_ns, &sums->worst[i].duration_ns,
				&sums->worst[i].tid))
			return false;
	}
	json_array_foreach(buckets, i, item) {
		if (json_unpack(item, BUCKET, &bucket, &count) || bucket >= PERFGATE_BUCKETS ||
		    count < 0)
			break;
		histogram_add(&histogram, bucket, count);
	}
	rows_add(rows, &row, histogram);
	arrfree(histogram);
	return i == json_array_size(buckets);
}

static bool load(struct rows *rows, json_t *all)
{
	json_t *item;
	size_t i;

	json_array_foreach(json_object_get(all, "costs"), i, item) {
		struct cost *cost = &rows->costs[i % NR_BOUNDARY_KINDS][TIME];

		rows->has_costs =
			!json_unpack(item, COST, &cost->inside, &cost->outermost, &cost->outside);
		cost->blocked_share = json_number_value(json_array_get(item, 3));
	}
	json_array_foreach(json_object_get(all, "functions"), i, item)
		words_add(&rows->functions, json_string_value(item) ?: "");
	json_array_foreach(json_object_get(all, "paths"), i, item) {
		if (!load_path(rows, item))
			return false;
	}
	json_array_foreach(json_object_get(all, "rows"), i, item) {
		if (!load_row(rows, item))
			return false;
	}
	return arrlenu(rows->paths);
}

struct rows *rows_load(const char *path, bool *has_waits)
{
	json_t *all = trailer_load(path, TRAILER_DURATIONS, FORMAT);
	struct rows *rows;

	if (!all)
		return NULL;
	rows = allocated(calloc(1, sizeof(*rows)));
	if (!load(rows, all))
		trailer_die_of_damage(path, TRAILER_DURATIONS);
	*has_waits = json_is_true(json_object_get(all, "waits"));
	json_decref(all);
	figures_work_out(rows, WHOLE_SESSION);
	return rows;
}

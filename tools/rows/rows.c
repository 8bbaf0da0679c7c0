// SPDX-License-Identifier: MIT
/* Gathers the module's many rows for a path into one, or one for each thread, in a tree. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "rows/rows.h"
#include "util/util.h"

#define ALL_OTHERS UINT32_MAX

static int compare_keys(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	if (left->tid != right->tid)
		return left->tid < right->tid ? -1 : 1;
	return (left->path > right->path) - (left->path < right->path);
}

static struct perfgate_reading *new_readings(const struct rows *rows)
{
	return allocated(calloc(rows->room + 1, sizeof(struct perfgate_reading)));
}

static struct row *row_for(struct rows *rows, const struct perfgate_row *from, uint32_t id)
{
	struct row **found =
		tfind(&(struct row){ .tid = from->tid, .path = id }, &rows->index, compare_keys);
	const struct perfgate_path *path = id && id != ALL_OTHERS ? &rows->paths[id] : NULL;
	struct row *row, *outer;

	if (found)
		return *found;
	outer = path && path->parent ? row_for(rows, from, path->parent) : &rows->top;
	row = allocated(calloc(1, sizeof(*row)));
	row->tid = from->tid;
	row->path = id;
	row->name = formatted("%s", path ? path->name : id ? OTHER_PATHS : UNNAMED_REGION);
	row->hidden = path && (path->flags & PERFGATE_PATH_OTHER);
	row->outer = outer == &rows->top ? NULL : outer;
	row->level = outer == &rows->top ? 0 : outer->level + 1;
	if (row->level == PERFGATE_MAX_LEVELS)
		die("a path has too many levels, so the tallies are damaged. Run again");
	row->now.counters = new_readings(rows);
	row->before.counters = new_readings(rows);
	row->span.counters = new_readings(rows);
	row->inclusive = new_readings(rows);
	row->figures = allocated(calloc(FIRST_COUNTER + rows->room, sizeof(*row->figures)));
	outer->inner = grown(outer->inner, outer->nr_inner, sizeof(struct row *));
	outer->inner[outer->nr_inner++] = row;
	allocated(tsearch(row, &rows->index, compare_keys));
	return row;
}

void worst_calls_add(struct perfgate_call *worst, const struct perfgate_call *more)
{
	for (const struct perfgate_call *call = more; call < more + PERFGATE_WORST_CALLS; call++) {
		size_t place = PERFGATE_WORST_CALLS;

		for (; place && worst[place - 1].duration_ns < call->duration_ns; place--) {
			if (place < PERFGATE_WORST_CALLS)
				worst[place] = worst[place - 1];
		}
		if (place < PERFGATE_WORST_CALLS)
			worst[place] = *call;
	}
}

void sums_add(struct perfgate_sums *sums, const struct perfgate_sums *more)
{
	if (more->calls > more->unfinished &&
	    (sums->calls == sums->unfinished || more->min_ns < sums->min_ns))
		sums->min_ns = more->min_ns;
	sums->calls += more->calls;
	sums->unfinished += more->unfinished;
	sums->total_ns += more->total_ns;
	sums->self_ns += more->self_ns;
	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++)
		sums->wait_ns[kind] += more->wait_ns[kind];
	worst_calls_add(sums->worst, more->worst);
}

static void add_to(struct rows *rows, struct row *row, const struct perfgate_row *from,
		   const uint64_t *histogram)
{
	struct raw_row *now = &row->now;

	memcpy(row->comm, from->comm, sizeof(row->comm) - 1);
	for (struct row *outer = row->outer; outer; outer = outer->outer)
		memcpy(outer->comm, row->comm, sizeof(outer->comm));
	sums_add(&now->sums, &from->sums);
	for (size_t i = 0; i < rows->room; i++) {
		now->counters[i].count += from->counters[i].count;
		now->counters[i].enabled_ns += from->counters[i].enabled_ns;
		now->counters[i].running_ns += from->counters[i].running_ns;
	}
	if (from->sums.calls == from->sums.unfinished)
		return;
	if (!now->histogram)
		now->histogram = allocated(calloc(PERFGATE_BUCKETS, sizeof(*now->histogram)));
	for (size_t i = 0; i < PERFGATE_BUCKETS; i++)
		now->histogram[i] += histogram[i];
}

void rows_add(struct rows *rows, const struct perfgate_row *from, const uint64_t *histogram)
{
	struct row *row = row_for(rows, from, from->path);

	add_to(rows, row, from, histogram);
	if (row->hidden)
		add_to(rows, row_for(rows, from, ALL_OTHERS), from, histogram);
}

void rows_add_path(struct rows *rows, const struct perfgate_path *path)
{
	rows->paths = grown(rows->paths, rows->nr_paths, sizeof(*path));
	rows->paths[rows->nr_paths++] = *path;
}

static void begin_reading(const struct rows *rows, struct row *outer)
{
	for (size_t i = 0; i < outer->nr_inner; i++) {
		struct row *row = outer->inner[i];

		free(row->before.histogram);
		free(row->before.counters);
		row->before = row->now;
		row->now = (struct raw_row){ .counters = new_readings(rows) };
		begin_reading(rows, row);
	}
}

void rows_begin_reading(struct rows *rows)
{
	begin_reading(rows, &rows->top);
}

struct row *rows_find(const struct rows *rows, const char *const *names, size_t count)
{
	const struct row *outer = &rows->top;
	struct row *found = NULL;

	for (size_t level = 0; level < count && outer; level++, outer = found) {
		found = NULL;
		for (size_t i = 0; !found && i < outer->nr_inner; i++) {
			if (!outer->inner[i]->hidden && equal(outer->inner[i]->name, names[level]))
				found = outer->inner[i];
		}
	}
	return found;
}

size_t row_path(const struct row *row, const char *names[PERFGATE_MAX_LEVELS])
{
	size_t levels = row->level + 1;

	for (; row; row = row->outer)
		names[row->level] = row->name;
	return levels;
}

const char *wait_name(unsigned int kind)
{
	return kind == PERFGATE_WAIT_BLOCKED ? "blocked" : "preempted";
}

static void free_row(void *node)
{
	struct row *row = node;
	struct raw_row *raws[] = { &row->now, &row->before, &row->span };

	for (size_t i = 0; i < ARRAY_SIZE(raws); i++) {
		free(raws[i]->histogram);
		free(raws[i]->counters);
	}
	free((char *)row->name);
	free((void *)row->inner);
	free(row->inclusive);
	free(row->figures);
	free(row);
}

void rows_free(struct rows *rows)
{
	if (!rows)
		return;
	tdestroy(rows->index, free_row);
	words_free(&rows->counters);
	words_free(&rows->functions);
	free((void *)rows->top.inner);
	free((void *)rows->shown);
	free(rows->paths);
	free(rows);
}

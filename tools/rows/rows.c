// SPDX-License-Identifier: MIT
/* Gathers a backend's many rows for a path into one, or one for each thread, in a tree. */
#include <math.h>

#include "rows/rows.h"
#include "util/containers.h"
#include "util/escape.h"

#define ALL_OTHERS INT32_MAX

struct path_entry {
	uint64_t key; /* its parent's id, and its name's number */
	uint32_t value;
};

struct row_entry {
	uint64_t key; /* its thread, and its path's id */
	struct row *value;
};

static uint64_t pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static uint32_t add_path(struct rows *rows, uint32_t parent, const char *name, uint32_t flags)
{
	size_t number = number_of(&rows->names, name);
	struct row_path path = { parent, flags, rows->names.texts.list[number], NULL };
	uint32_t id = arrlenu(rows->paths);

	arrput(rows->paths, path);
	if (id && !(flags & PERFGATE_PATH_OTHER))
		hmput(rows->path_index, pair(parent, number), id);
	return id;
}

void rows_add_path(struct rows *rows, const struct perfgate_path *path)
{
	add_path(rows, path->parent, path->name, path->flags);
}

/* 0 if there is none. */
static uint32_t find_path(const struct rows *rows, uint32_t parent, const char *name)
{
	const struct path_entry *entry;
	size_t number;

	if (!number_find(&rows->names, name, &number))
		return 0;
	entry = hmfind(rows->path_index, pair(parent, number));
	return entry ? entry->value : 0;
}

uint32_t rows_path_named(struct rows *rows, uint32_t parent, const char *name)
{
	return find_path(rows, parent, name) ?: add_path(rows, parent, name, 0);
}

static struct perfgate_reading *new_readings(const struct rows *rows)
{
	return rows->room ? allocated(calloc(rows->room, sizeof(struct perfgate_reading))) : NULL;
}

static struct row *find_row(const struct rows *rows, uint32_t tid, uint32_t id)
{
	const struct row_entry *entry = hmfind(rows->row_index, pair(tid, id));

	return entry ? entry->value : NULL;
}

struct row *rows_row(struct rows *rows, uint32_t tid, uint32_t id)
{
	struct row_path *path = id && id != ALL_OTHERS ? &rows->paths[id] : NULL;
	struct row *row = find_row(rows, tid, id);

	if (row)
		return row;
	row = allocated(
		calloc(1, sizeof(*row) + (FIRST_COUNTER + rows->room) * sizeof(struct figure)));
	row->nr_figures = FIRST_COUNTER + rows->room;
	row->tid = tid;
	row->path = id;
	row->name = path ? path->name : id ? OTHER_PATHS : UNNAMED_REGION;
	row->hidden = path && (path->flags & PERFGATE_PATH_OTHER);
	row->outer = path && path->parent ? rows_row(rows, tid, path->parent) : NULL;
	row->level = row->outer ? row->outer->level + 1 : 0;
	if (row->level == PERFGATE_MAX_LEVELS)
		die("a path has too many levels, so the tallies are damaged. Run again");
	row->now.counters = new_readings(rows);
	row->part.counters = new_readings(rows);
	for (size_t i = 0; i < NR_PERCENTILES; i++)
		row->percentiles[i] = NAN;
	if (row->outer)
		arrput(row->outer->inner, row);
	else
		arrput(rows->outermost, row);
	if (path && !path->row)
		path->row = row;
	hmput(rows->row_index, pair(tid, id), row);
	return row;
}

bool thread_keeps_rows(struct thread_with_rows **threads, uint32_t tid, size_t nr_rows)
{
	if (hmfind(*threads, tid))
		return true;
	if (nr_rows >= MOST_THREAD_ROWS)
		return false;
	hmputs(*threads, (struct thread_with_rows){ tid });
	return true;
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
		   const struct bin *histogram)
{
	struct raw_row *now = &row->now;

	if (row->tid == from->tid)
		memcpy(row->comm, from->comm, sizeof(row->comm) - 1);
	for (struct row *outer = row->outer; outer; outer = outer->outer)
		memcpy(outer->comm, row->comm, sizeof(outer->comm));
	sums_add(&now->sums, &from->sums);
	now->spans.calls += from->spans.calls;
	now->spans.total_ns += from->spans.total_ns;
	now->spans.suspended_ns += from->spans.suspended_ns;
	now->spans.open += from->spans.open;
	now->spans.open_ns += from->spans.open_ns;
	now->spans.early_ns += from->spans.early_ns;
	rows->has_spans |= from->spans.calls || from->spans.open;
	for (size_t i = 0; i < rows->room; i++) {
		now->counters[i].count += from->counters[i].count;
		now->counters[i].enabled_ns += from->counters[i].enabled_ns;
		now->counters[i].running_ns += from->counters[i].running_ns;
	}
	if (from->sums.calls != from->sums.unfinished)
		histogram_merge(&now->histogram, histogram);
}

void rows_add(struct rows *rows, const struct perfgate_row *from, const struct bin *histogram)
{
	uint32_t tid = from->tid;
	struct row *row;

	if (tid && !thread_keeps_rows(&rows->threads, tid, hmlenu(rows->row_index))) {
		rows->is_crowded = true;
		tid = 0;
	}
	row = rows_row(rows, tid, from->path);
	add_to(rows, row, from, histogram);
	if (row->hidden)
		add_to(rows, rows_row(rows, tid, ALL_OTHERS), from, histogram);
}

static void clear_raw(struct raw_row *raw)
{
	arrfree(raw->histogram);
	free(raw->counters);
}

void rows_begin_reading(struct rows *rows)
{
	for (size_t i = 0; i < hmlenu(rows->row_index); i++) {
		struct row *row = rows->row_index[i].value;

		if (row->before)
			clear_raw(row->before);
		else
			row->before = allocated(malloc(sizeof(*row->before)));
		*row->before = row->now;
		row->now = (struct raw_row){ .counters = new_readings(rows) };
	}
}

struct row *rows_find(const struct rows *rows, const char *const *names, size_t count)
{
	uint32_t id = count ? find_path(rows, 0, names[0]) : 0;

	for (size_t level = 1; id && level < count; level++)
		id = find_path(rows, id, names[level]);
	if (id && rows->paths[id].row)
		return rows->paths[id].row;
	if (count == 1 && equal(names[0], UNNAMED_REGION))
		return find_row(rows, 0, 0);
	return count == 1 && equal(names[0], OTHER_PATHS) ? find_row(rows, 0, ALL_OTHERS) : NULL;
}

char *row_path_text(const struct row *row)
{
	char *name = escaped(row->name, ""), *outer, *text;

	if (!row->outer)
		return name;
	outer = row_path_text(row->outer);
	text = formatted("%s > %s", outer, name);
	free(outer);
	free(name);
	return text;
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

static void free_row(struct row *row)
{
	clear_raw(&row->now);
	clear_raw(&row->part);
	if (row->before)
		clear_raw(row->before);
	free(row->before);
	for (size_t quantity = 0; quantity < row->nr_figures; quantity++)
		free(row->figures[quantity].spreads);
	arrfree(row->inner);
	free(row);
}

void rows_free(struct rows *rows)
{
	if (!rows)
		return;
	for (size_t i = 0; i < hmlenu(rows->row_index); i++)
		free_row(rows->row_index[i].value);
	hmfree(rows->row_index);
	hmfree(rows->path_index);
	hmfree(rows->threads);
	numbering_free(&rows->names);
	words_free(&rows->counters);
	words_free(&rows->functions);
	arrfree(rows->outermost);
	arrfree(rows->shown);
	arrfree(rows->paths);
	free(rows);
}

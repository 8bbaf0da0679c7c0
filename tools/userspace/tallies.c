// SPDX-License-Identifier: MIT
/* Adds up the model's calls, waits and counters for each path, as the module does its own. */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "userspace/tallies.h"
#include "util/util.h"

struct sums {
	struct perfgate_row row;
	uint64_t *histogram;
};

static const struct model *model;
static bool per_thread, is_paused;
static uint64_t all_calls, awaited_ns;
static size_t nr_counters, count;
static struct sums **list, *worker;
static void *known;
static struct perfgate_reading latest[PERFGATE_MAX_COUNTERS];

static int compare_sums(const void *a, const void *b)
{
	const struct perfgate_row *left = a, *right = b;

	if (left->tid != right->tid)
		return left->tid < right->tid ? -1 : 1;
	return (left->path > right->path) - (left->path < right->path);
}

static struct sums *sums_for(const struct task *task, const struct path *path)
{
	struct sums wanted, *sums, **found;

	wanted.row.path = path->id;
	wanted.row.tid = per_thread ? task->tid : 0;
	found = tfind(&wanted, &known, compare_sums);
	sums = found ? *found : allocated(calloc(1, sizeof(*sums)));
	if (per_thread)
		memcpy(sums->row.comm, task->comm, sizeof(task->comm));
	if (found)
		return sums;
	sums->row.path = wanted.row.path;
	sums->row.tid = wanted.row.tid;
	list = grown((void *)list, count, sizeof(struct sums *));
	list[count++] = sums;
	allocated(tsearch(sums, &known, compare_sums));
	return sums;
}

/* The inverse of PERFGATE_BUCKET_START_NS. */
static size_t bucket_of(uint64_t length_ns)
{
	size_t shift = length_ns < 32 ? 0 : 58 - __builtin_clzll(length_ns);

	return MIN(32 * shift + (length_ns >> shift), PERFGATE_BUCKETS - 1);
}

static void add_time(struct perfgate_sums *sums, uint64_t length_ns, uint64_t inner_ns,
		     bool finished)
{
	sums->calls++;
	sums->unfinished += !finished;
	sums->total_ns += length_ns;
	sums->self_ns += length_ns - MIN(inner_ns, length_ns);
}

static void add_call(const struct task *task, const struct level *level, bool finished)
{
	uint64_t length_ns = model->now_ns - level->start_ns;
	struct perfgate_sums *sums;
	struct sums *all;

	if (is_paused)
		return;
	all = sums_for(task, level->path);
	sums = &all->row.sums;
	all_calls++;
	if (finished && (sums->calls == sums->unfinished || length_ns < sums->min_ns))
		sums->min_ns = length_ns;
	add_time(sums, length_ns, level->inner_ns, finished);
	if (!finished)
		return;
	if (!all->histogram)
		all->histogram = allocated(calloc(PERFGATE_BUCKETS, sizeof(*all->histogram)));
	all->histogram[bucket_of(length_ns)]++;
	if (length_ns > sums->worst[PERFGATE_WORST_CALLS - 1].duration_ns) {
		struct perfgate_call one[PERFGATE_WORST_CALLS] = { { level->start_ns, length_ns,
								     task->tid, 0 } };

		worst_calls_add(sums->worst, one);
	}
}

void tallies_begin(struct model *followed, bool apart, size_t counters)
{
	followed->call_ended = add_call;
	model = followed;
	per_thread = apart;
	nr_counters = counters;
}

/* The innermost call that the thread itself is in. */
static const struct level *own_call(const struct task *task)
{
	for (size_t slot = task->depth; slot--;) {
		if (task->levels[slot].is_call)
			return &task->levels[slot];
	}
	return task->unnamed.is_call ? &task->unnamed : NULL;
}

/* A thread that waits for perfgate passes its boundary asleep, so a wait can lie in two calls. */
void tallies_note_waits(struct watch *watch, uint8_t kind)
{
	const struct level *call = watch->waits_since_ns ? own_call(watch->task) : NULL;

	if (call && call->counts && !is_paused) {
		uint64_t length_ns = model->now_ns - MAX(watch->waits_since_ns, call->start_ns);

		sums_for(watch->task, call->path)->row.sums.wait_ns[watch->wait_kind] += length_ns;
		awaited_ns += watch->waits_for_us ? length_ns : 0;
	}
	if (kind == ENTRY_RUNS) {
		watch->waits_since_ns = 0;
		watch->waits_for_us = false;
	} else if (kind > ENTRY_RUNS || watch->waits_since_ns) {
		watch->waits_since_ns = model->now_ns;
	}
	if (kind > ENTRY_RUNS)
		watch->wait_kind =
			kind == ENTRY_BLOCKS ? PERFGATE_WAIT_BLOCKED : PERFGATE_WAIT_PREEMPTED;
}

bool tallies_note_work(const struct task *task)
{
	struct sums *sums = sums_for(task, model_path(model, task));

	worker = worker ?: sums;
	return worker == sums;
}

/* What is gained with no task seen to run is the end of the latest one's work. */
void tallies_note_readings(const struct perfgate_reading *readings, bool restart)
{
	static struct sums *last;

	if (is_paused)
		return;
	last = worker ?: last;
	worker = NULL;
	for (size_t i = 0; i < nr_counters && (last || restart); i++) {
		if (!restart) {
			struct perfgate_reading *sum = &last->row.counters[i];

			sum->count += readings[i].count - latest[i].count;
			sum->enabled_ns += readings[i].enabled_ns - latest[i].enabled_ns;
			sum->running_ns += readings[i].running_ns - latest[i].running_ns;
		}
		latest[i] = readings[i];
	}
}

/* Without rows, it goes into the sums for good. Returns its time, or else that of the calls in it. */
static uint64_t add_open_call(struct rows *rows, const struct task *task, const struct level *level,
			      uint64_t inner_ns)
{
	uint64_t length_ns = model->now_ns - level->start_ns;
	struct perfgate_row row;

	inner_ns += level->inner_ns;
	if (!level->is_call || !level->counts)
		return inner_ns;
	row = (struct perfgate_row){ .path = level->path->id, .tid = per_thread ? task->tid : 0 };
	memcpy(row.comm, task->comm, sizeof(task->comm));
	add_time(rows ? &row.sums : &sums_for(task, level->path)->row.sums, length_ns, inner_ns,
		 false);
	if (rows)
		rows_add(rows, &row, NULL);
	return length_ns;
}

static void add_open_calls(struct rows *rows)
{
	for (const struct task *task = model->tasks; task && !is_paused; task = task->next) {
		uint64_t inner_ns = 0;

		for (size_t slot = task->depth; slot--;)
			inner_ns = add_open_call(rows, task, &task->levels[slot], inner_ns);
		add_open_call(rows, task, &task->unnamed, inner_ns);
	}
}

void tallies_pause(bool pause)
{
	if (pause && model)
		add_open_calls(NULL);
	is_paused = pause;
}

/* The trial cannot know of a busy machine, or of a program whose every marker waits. */
static void raise_costs(struct rows *rows)
{
	struct cost *cost = &rows->costs[BY_MARKER][TIME];
	double measured = all_calls ? (double)awaited_ns / (double)all_calls : 0;

	cost->inside = MAX(cost->inside, measured - cost->outside);
	cost->outermost = MAX(cost->outermost, measured);
}

void tallies_copy(struct rows *rows)
{
	rows_begin_reading(rows);
	while (rows->nr_paths < model->paths.count) {
		const struct path *from = model->paths.list[rows->nr_paths];
		struct perfgate_path path = { .id = from->id,
					      .parent = from->outer ? from->outer->id : 0,
					      .flags = from->is_other ? PERFGATE_PATH_OTHER : 0 };

		memcpy(path.name, from->name, sizeof(path.name));
		rows_add_path(rows, &path);
	}
	for (size_t i = 0; i < count; i++)
		rows_add(rows, &list[i]->row, list[i]->histogram);
	add_open_calls(rows);
	raise_costs(rows);
}

void tallies_free(void)
{
	for (size_t i = 0; i < count; i++)
		free(list[i]->histogram);
	tdestroy(known, free);
	free((void *)list);
}

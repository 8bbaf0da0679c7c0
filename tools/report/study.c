// SPDX-License-Identifier: MIT
/*
 * Joins samples and waits to the calls that they lay in. A call that was hit has a record of its own,
 * which comes when it has ended. So all go to a file first, and that is read from its end: then only
 * each thread's latest call has to be in memory.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "report/choice.h"
#include "report/study.h"
#include "report/waits.h"
#include "rows/figures.h"
#include "util/numbering.h"
#include "util/output.h"
#include "util/containers.h"

#define PIECES_AT_ONCE 1024

/* A sample, a wait or a call, for one study. The names last as long as the studies. */
struct piece {
	struct study *study;
	struct perfgate_call call;
	double period;
	struct item *cause, *region; /* the region is NULL for the call's self */
};

/* Names are those of frames or of stacks, each of which is kept once, so their addresses will do. */
struct known_item {
	struct item_key {
		const char *name, *file;
		uint64_t kind;
	} key;
	struct item *value;
};

struct latest_call {
	uint32_t key; /* its thread */
	struct perfgate_call value;
};

static const char none[] = "";
static struct numbering stacks;
static struct study **studies;
static const char *event;
static FILE *pieces;
static size_t nr_pieces;

/* The level of the study's region in a path, or the count if it is not there. */
static size_t level_of(const struct study *study, const char *const *path, size_t count)
{
	if (!study->levels)
		return choice_level(study->region, path, count);
	for (size_t level = study->levels; level--;) {
		if (level >= count || !equal(path[level], study->path[level]))
			return count;
	}
	return study->levels - 1;
}

static void add_row(struct study *study, const struct row *row)
{
	for_each(bin, row->span.histogram)
		study->buckets[bin->bucket].calls += bin->calls;
	study->total_ns += row->figures[TIME].total;
	study->running_ns += row->figures[TIME].total;
	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++) {
		study->unrecorded_ns[kind] += row->figures[BLOCKED + kind].total;
		study->running_ns -= row->figures[BLOCKED + kind].total;
	}
	study->unfinished += row->span.sums.unfinished;
	worst_calls_add(study->worst, row->span.sums.worst);
}

static struct study *begin(struct study *study, const struct profile *profile)
{
	const char *backend = json_string_value(json_object_get(profile->run, "backend"));
	const struct rows *rows = profile->rows;

	study->wakeups_estimated = backend && equal(backend, "userspace");
	arrput(studies, study);
	for (size_t i = 0; i < rows->nr_shown; i++) {
		const char *path[PERFGATE_MAX_LEVELS];
		size_t count = row_path(rows->shown[i], path);
		char *choice;

		if (level_of(study, path, count) != count - 1)
			continue;
		add_row(study, rows->shown[i]);
		choice = choice_of_path(path, count);
		words_add(&study->paths, choice);
		free(choice);
	}
	return study;
}

struct study *study_of_choice(const struct profile *profile, const char *choice)
{
	struct study *study = allocated(calloc(1, sizeof(*study)));

	study->region = formatted("%s", choice);
	return begin(study, profile);
}

struct study *study_of_row(const struct profile *profile, const struct row *row)
{
	struct study *study = allocated(calloc(1, sizeof(*study)));

	study->levels = row_path(row, study->path);
	study->region = choice_of_path(study->path, study->levels);
	return begin(study, profile);
}

static struct item *item_for(struct study *study, enum part_kind kind, const char *name,
			     const char *file)
{
	struct item_key key = { name, file, kind };
	struct item *item = hmget(study->index, key);

	if (item)
		return item;
	item = allocated(malloc(sizeof(*item)));
	*item = (struct item){ .kind = kind, .name = name, .file = file };
	hmput(study->index, key, item);
	arrput(study->items, item);
	study->nr_items++;
	return item;
}

/* Where a thread happened to be when it was preempted says nothing. */
static struct item *cause_of(struct study *study, const struct sample *sample)
{
	size_t number;
	char *stack;

	if (!sample_is_wait(sample))
		return item_for(study, PART_FUNCTION, sample->frames[0]->name,
				sample->frames[0]->file);
	if (sample->call.kind != PERFGATE_CALL_WAIT + PERFGATE_WAIT_BLOCKED)
		return item_for(study, PART_PREEMPTED, none, none);
	stack = wait_stack(sample);
	number = number_of(&stacks, stack);
	free(stack);
	return item_for(study, PART_BLOCKED, stacks.texts.list[number], none);
}

static _Noreturn void die_of_pieces(void)
{
	die("cannot keep the samples in a temporary file: %s. Make room, or set TMPDIR",
	    strerror(errno));
}

static void keep(const struct piece *piece)
{
	pieces = pieces ?: temporary_file();
	if (!fwrite(piece, sizeof(*piece), 1, pieces))
		die_of_pieces();
	nr_pieces++;
}

/* inner is the name that follows the study's in the sample's path, or NULL. */
static void take(struct study *study, const struct sample *sample, const char *inner)
{
	struct piece piece = { study, sample->call, (double)sample->period, NULL, NULL };

	if (sample_is_call(sample)) {
		if (!inner)
			keep(&piece);
		return;
	}
	if (sample_is_wait(sample)) {
		study->unrecorded_ns[sample->call.kind - PERFGATE_CALL_WAIT] -= piece.period;
	} else {
		event = event ?: frame_for(FRAME_EVENT, sample->event, "")->name;
		if (!equal(event, sample->event))
			return;
	}
	if (sample->call.kind == PERFGATE_CALL_SAMPLE) {
		study->own_periods += piece.period;
		study->own_samples++;
	}
	piece.cause = cause_of(study, sample);
	if (inner)
		piece.region = item_for(study, PART_REGION,
					frame_for(FRAME_REGION, inner, "")->name, none);
	keep(&piece);
}

void studies_take(const struct sample *sample, const struct stack *stack)
{
	const char *const *path = sample->path.count ? (const char *const *)sample->path.list :
						       (const char *[]){ UNNAMED_REGION };
	size_t count = sample->path.count ?: 1;

	(void)stack;
	for (size_t i = 0; i < arrlenu(studies) && (sample->flags & PERFGATE_LABEL_TIMED); i++) {
		size_t level = level_of(studies[i], path, count);

		if (level < count)
			take(studies[i], sample, level + 1 < count ? path[level + 1] : NULL);
	}
}

/* Returns the call that a piece is or lay in, or NULL if that never ended. */
static const struct perfgate_call *call_of(const struct piece *piece)
{
	const struct latest_call *next;

	if (!piece->cause) {
		hmput(piece->study->calls, piece->call.tid, piece->call);
		return &piece->call;
	}
	next = hmfind(piece->study->calls, piece->call.tid);
	if (!next || piece->call.start_ns - next->value.start_ns >= (next->value.duration_ns ?: 1))
		return NULL;
	return &next->value;
}

static void join_pieces(void (*join)(const struct piece *piece, uint64_t duration_ns))
{
	static struct piece chunk[PIECES_AT_ONCE];

	for (size_t left = nr_pieces; left;) {
		size_t count = left < PIECES_AT_ONCE ? left : PIECES_AT_ONCE;

		left -= count;
		if (fseek(pieces, (long)(left * sizeof(*chunk)), SEEK_SET) ||
		    fread(chunk, sizeof(*chunk), count, pieces) != count)
			die_of_pieces();
		while (count--) {
			const struct perfgate_call *call = call_of(&chunk[count]);

			if (call)
				join(&chunk[count], call->duration_ns);
		}
	}
	for (size_t i = 0; i < arrlenu(studies); i++)
		hmfree(studies[i]->calls);
}

static void add_to_bucket(const struct piece *piece, uint64_t duration_ns)
{
	struct bucket *bucket = &piece->study->buckets[bucket_of_duration((double)duration_ns)];

	if (!piece->cause) {
		bucket->hit++;
		bucket->hit_ns += (double)duration_ns;
	} else if (piece->call.kind == PERFGATE_CALL_SAMPLE) {
		bucket->own_periods += piece->period;
	}
}

void studies_fill_buckets(void)
{
	join_pieces(add_to_bucket);
	for (size_t i = 0; i < arrlenu(studies); i++)
		studies[i]->event = event;
}

static void spend(struct spending *spent, const struct piece *piece)
{
	if (piece->cause->kind != PART_FUNCTION) {
		spent->waited_ns += piece->period;
		return;
	}
	if (piece->call.kind == PERFGATE_CALL_SAMPLE)
		spent->own_periods += piece->period;
	else
		spent->followers_periods += piece->period;
	spent->squares += piece->period * piece->period;
}

static void add_to_items(const struct piece *piece, uint64_t duration_ns)
{
	struct study *study = piece->study;
	size_t band = 0;

	if (!piece->cause)
		return;
	while (band < study->nr_thresholds &&
	       duration_ns >= PERFGATE_BUCKET_START_NS(study->thresholds[band]))
		band++;
	study->samples[band] += piece->cause->kind == PART_FUNCTION;
	study->has_followers |= piece->call.kind == PERFGATE_CALL_FOLLOWERS_SAMPLE;
	spend(&piece->cause->bands[band], piece);
	if (piece->region)
		spend(&piece->region->bands[band], piece);
}

void studies_fill_items(void)
{
	join_pieces(add_to_items);
}

void studies_free(void)
{
	for (size_t i = 0; i < arrlenu(studies); i++) {
		for_each(item, studies[i]->items)
			free(*item);
		arrfree(studies[i]->items);
		hmfree(studies[i]->index);
		words_free(&studies[i]->paths);
		free(studies[i]->region);
		free(studies[i]);
	}
	arrfree(studies);
	numbering_free(&stacks);
	if (pieces)
		fclose(pieces);
}

/* An event that is no clock is taken to tick evenly through the time in which the calls ran. */
double study_ns_per_period(const struct study *study)
{
	if (!study->event || counter_is_clock(study->event) || !study->own_periods)
		return 1;
	return fmax(study->running_ns, 0) / study->own_periods;
}

double bucket_time(const struct study *study, size_t index)
{
	const struct bucket *bucket = &study->buckets[index];

	/* perf can save a record twice. */
	if (bucket->hit > bucket->calls)
		return bucket->hit_ns / (double)bucket->hit * (double)bucket->calls;
	return bucket->hit_ns + (double)(bucket->calls - bucket->hit) * bucket_middle(index);
}

// SPDX-License-Identifier: MIT
/*
 * Joins samples and waits to the calls that they lay in. A call that was hit has a record of its own,
 * which comes when it has ended. So all go to a file first, and that is read from its end: then only
 * each thread's latest call has to be in memory.
 */
#include <errno.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "report/study.h"
#include "report/waits.h"
#include "util/numbering.h"
#include "util/output.h"
#include "util/util.h"

#define PIECES_AT_ONCE 1024

/* A sample, a wait or a call, for one study. The names last as long as the studies. */
struct piece {
	struct study *study;
	struct perfgate_call call;
	double period;
	struct item *cause, *region; /* the region is NULL for the call's self */
};

static struct numbering names, stacks;
static struct study **studies;
static const char *event;
static FILE *pieces;

/* The outermost level with the name, or the count if there is none. */
static size_t level_of(const char *region, const char *const *path, size_t count)
{
	size_t level = 0;

	while (level < count && !equal(path[level], region))
		level++;
	return level;
}

struct study *study_begin(const struct rows *rows, const char *region)
{
	char *cut = allocated(strndup(region, PERFGATE_MAX_NAME));
	struct study *study = allocated(calloc(1, sizeof(*study)));
	size_t number = number_of(&names, cut);

	free(cut);
	study->region = names.texts.list[number];
	studies = grown((void *)studies, number, sizeof(struct study *));
	studies[number] = study;
	for (size_t i = 0; i < rows->nr_shown; i++) {
		const struct row *row = rows->shown[i];
		const char *path[PERFGATE_MAX_LEVELS];

		if (level_of(study->region, path, row_path(row, path)) != row->level)
			continue;
		for (size_t j = 0; row->span.histogram && j < PERFGATE_BUCKETS; j++)
			study->histogram[j] += row->span.histogram[j];
		study->running_ns += row->figures[TIME].total - row->figures[BLOCKED].total -
				     row->figures[PREEMPTED].total;
		study->unfinished += row->span.sums.unfinished;
		worst_calls_add(study->worst, row->span.sums.worst);
	}
	return study;
}

size_t study_threshold_of_share(const struct study *study, double share)
{
	uint64_t all = 0, slow = 0;
	size_t first = PERFGATE_BUCKETS - 1;

	for (size_t i = 0; i < PERFGATE_BUCKETS; i++)
		all += study->histogram[i];
	for (size_t i = PERFGATE_BUCKETS; i--;) {
		if (slow && (double)(slow + study->histogram[i]) > ceil(share * (double)all - 1e-9))
			break;
		slow += study->histogram[i];
		first = study->histogram[i] ? i : first;
	}
	return first;
}

static int compare_items(const void *a, const void *b)
{
	const struct item *left = a, *right = b;

	if (left->kind != right->kind)
		return left->kind < right->kind ? -1 : 1;
	return strcmp(left->name, right->name) ?: strcmp(left->file, right->file);
}

static struct item *item_for(struct study *study, enum part_kind kind, const char *name,
			     const char *file)
{
	struct item wanted = { kind, name, file }, *item;
	struct item **known = tfind(&wanted, &study->index, compare_items);

	if (known)
		return *known;
	item = allocated(
		calloc(1, sizeof(*item) + (study->nr_thresholds + 1) * sizeof(*item->bands)));
	*item = wanted;
	allocated(tsearch(item, &study->index, compare_items));
	study->items = grown((void *)study->items, study->nr_items, sizeof(struct item *));
	study->items[study->nr_items++] = item;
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
		return item_for(study, PART_PREEMPTED, "", "");
	stack = wait_stack(sample);
	number = number_of(&stacks, stack);
	free(stack);
	return item_for(study, PART_BLOCKED, stacks.texts.list[number], "");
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
	if (!sample_is_wait(sample)) {
		event = event ?: frame_for(FRAME_EVENT, sample->event, "")->name;
		if (!equal(event, sample->event))
			return;
	}
	if (sample->call.kind == PERFGATE_CALL_SAMPLE)
		study->own_periods += piece.period;
	piece.cause = cause_of(study, sample);
	if (inner)
		piece.region =
			item_for(study, PART_REGION, frame_for(FRAME_REGION, inner, "")->name, "");
	keep(&piece);
}

void studies_take(const struct sample *sample, const struct stack *stack)
{
	const char *const *path = sample->path.count ? (const char *const *)sample->path.list :
						       (const char *[]){ UNNAMED_REGION };
	size_t count = sample->path.count ?: 1, number;

	(void)stack;
	for (size_t level = 0; level < count && (sample->flags & PERFGATE_LABEL_TIMED); level++) {
		if (number_find(&names, path[level], &number) &&
		    level_of(path[level], path, count) == level)
			take(studies[number], sample, level + 1 < count ? path[level + 1] : NULL);
	}
}

static int compare_threads(const void *a, const void *b)
{
	uint32_t left = ((const struct perfgate_call *)a)->tid;
	uint32_t right = ((const struct perfgate_call *)b)->tid;

	return (left > right) - (left < right);
}

static void spend(struct item *item, size_t band, const struct piece *piece)
{
	if (piece->cause->kind == PART_FUNCTION) {
		item->bands[band].periods += piece->period;
		item->bands[band].squares += piece->period * piece->period;
	} else {
		item->bands[band].waited_ns += piece->period;
	}
}

static void join(const struct piece *piece)
{
	struct study *study = piece->study;
	struct perfgate_call **next = tfind(&piece->call, &study->calls, compare_threads);
	size_t band = 0;

	if (!piece->cause) {
		struct perfgate_call *call = next ? *next : allocated(malloc(sizeof(*call)));

		*call = piece->call;
		allocated(tsearch(call, &study->calls, compare_threads));
		return;
	}
	if (!next || piece->call.start_ns - (*next)->start_ns >= ((*next)->duration_ns ?: 1))
		return;
	while (band < study->nr_thresholds &&
	       (*next)->duration_ns >= PERFGATE_BUCKET_START_NS(study->thresholds[band]))
		band++;
	study->samples[band] += piece->cause->kind == PART_FUNCTION;
	study->has_followers |= piece->call.kind == PERFGATE_CALL_FOLLOWERS_SAMPLE;
	spend(piece->cause, band, piece);
	if (piece->region)
		spend(piece->region, band, piece);
}

void studies_finish(void)
{
	static struct piece chunk[PIECES_AT_ONCE];
	size_t left = pieces ? ftell(pieces) / sizeof(*chunk) : 0;

	while (left) {
		size_t count = left < PIECES_AT_ONCE ? left : PIECES_AT_ONCE;

		left -= count;
		if (fseek(pieces, (long)(left * sizeof(*chunk)), SEEK_SET) ||
		    fread(chunk, sizeof(*chunk), count, pieces) != count)
			die_of_pieces();
		while (count--)
			join(&chunk[count]);
	}
	if (pieces)
		fclose(pieces);
	for (size_t i = 0; i < names.texts.count; i++)
		studies[i]->event = event;
}

void studies_free(void)
{
	for (size_t i = 0; i < names.texts.count; i++) {
		tdestroy(studies[i]->index, free);
		tdestroy(studies[i]->calls, free);
		free((void *)studies[i]->items);
		free(studies[i]);
	}
	free((void *)studies);
	numbering_free(&names);
	numbering_free(&stacks);
}

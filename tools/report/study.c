// SPDX-License-Identifier: MIT
/* Adds up the samples, waits and inner spans of a region's calls, by the durations of those calls. */
#include <math.h>

#include "report/choice.h"
#include "report/study.h"
#include "rows/figures.h"
#include "util/containers.h"

/* Below this share of the calls' time, an overlap is only the error of reading rows while threads run. */
#define LEAST_OVERLAP 0.02

/* Names are those of frames or of pieces, each of which is kept once, so their addresses will do. */
struct known_item {
	struct item_key {
		const char *name, *file;
		uint64_t kind;
	} key;
	struct item *value;
};

struct known_level {
	const struct piece_path *key;
	size_t value;
};

typedef void piece_taker(struct study *study, const struct piece *piece, size_t level);

static const char none[] = "";
static struct study **studies;

size_t study_level(const struct study *study, const char *const *path, size_t count)
{
	if (!study->levels)
		return choice_level(study->region, path, count);
	for (size_t level = study->levels; level--;) {
		if (level >= count || !equal(path[level], study->path[level]))
			return count;
	}
	return study->levels - 1;
}

static void add_threads_time(struct study *study, const struct row *row)
{
	const struct figure *all = row->figures;
	double occupied_ns = all[TIME].total - all[SUSPENDED].total;
	double more_ns =
		all[RUNNING].total + all[BLOCKED].total + all[PREEMPTED].total - occupied_ns;

	study->running_ns += all[RUNNING].total;
	study->holds_spans |= row->holds_spans;
	if (row->holds_spans && more_ns > LEAST_OVERLAP * occupied_ns) {
		study->overlap_ns += more_ns;
		study->has_followers = true;
	}
	study->away_ns += fmax(-more_ns, 0);
}

static void add_row(struct study *study, const struct row *row)
{
	for_each(bin, row->part.histogram)
		study->buckets[bin->bucket].calls += bin->calls;
	study->total_ns += row->figures[TIME].total;
	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++)
		study->unrecorded_ns[kind] += row->figures[BLOCKED + kind].total;
	add_threads_time(study, row);
	suspension_add_row(&study->suspension, row);
	study->unfinished += row->part.sums.unfinished;
	worst_calls_add(study->worst, row->part.sums.worst);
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

		if (study_level(study, path, count) != count - 1)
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
static struct item *cause_of(struct study *study, const struct piece *piece)
{
	if (piece->function)
		return item_for(study, PART_FUNCTION, piece->function->name, piece->function->file);
	if (piece->stack)
		return item_for(study, PART_BLOCKED, piece->stack, none);
	return item_for(study, PART_PREEMPTED, none, none);
}

void studies_take(const struct sample *sample, const struct stack *stack)
{
	const char *const *path = sample->path.count ? (const char *const *)sample->path.list :
						       (const char *[]){ UNNAMED_REGION };
	size_t count = sample->path.count ?: 1;

	(void)stack;
	for_each(study, studies) {
		if (study_level(*study, path, count) < count) {
			pieces_take(sample);
			return;
		}
	}
}

static size_t level_in(struct study *study, const struct piece_path *path)
{
	const struct known_level *known = hmfind(study->levels_in, path);

	if (known)
		return known->value;
	hmput(study->levels_in, path, study_level(study, path->names, path->levels));
	return hmget(study->levels_in, path);
}

static void give_to_studies(const struct piece *piece, void *taker)
{
	if (piece->function && piece->event != pieces_first_event())
		return;
	for_each(study, studies) {
		size_t level = level_in(*study, piece->path);

		if (level < piece->path->levels)
			(*(piece_taker **)taker)(*study, piece, level);
	}
}

/* Whether it lay in time that the rows have for the region. A job has that only in the regions inside a span. */
static bool is_own(const struct study *study, const struct piece *piece, size_t level)
{
	const struct perfgate_span_call *span = &piece->span;

	if (!span->id && level < span->levels)
		return study->holds_spans && piece->path->levels > span->levels;
	return piece->call.kind != PERFGATE_CALL_FOLLOWERS_SAMPLE;
}

static void add_to_bucket(struct study *study, const struct piece *piece, size_t level)
{
	bool is_own_sample = piece->function && is_own(study, piece, level);
	struct recorded_call *call = piece_call_at(piece, level);
	double period = (double)piece->period, duration_ns;
	struct bucket *bucket;

	if (piece_is_wait(piece) && is_own(study, piece, level))
		study->unrecorded_ns[piece->call.kind - PERFGATE_CALL_WAIT] -= period;
	study->own_periods += is_own_sample ? period : 0;
	study->own_samples += is_own_sample;
	if (!call)
		return;
	duration_ns = (double)call->record.call.duration_ns;
	bucket = &study->buckets[bucket_of_duration(duration_ns)];
	if (piece_is_call(piece) && level + 1 == piece->path->levels) {
		bucket->hit++;
		bucket->hit_ns += duration_ns;
	} else if (is_own_sample) {
		bucket->own_periods += period;
		bucket->sampled += !call->is_marked;
		call->is_marked = true;
	}
}

void studies_fill_buckets(void)
{
	pieces_walk(give_to_studies, (void *)&(piece_taker *){ add_to_bucket });
	for_each(study, studies)
		(*study)->event = pieces_first_event();
}

static void spend(struct spending *spent, const struct piece *piece, bool own)
{
	double period = (double)piece->period;

	if (!piece->function) {
		*(own ? &spent->waited_ns : &spent->followers_waited_ns) += period;
		return;
	}
	*(own ? &spent->own_periods : &spent->followers_periods) += period;
	spent->squares += period * period;
}

static size_t band_of(const struct study *study, const struct recorded_call *call)
{
	size_t band = 0;

	while (call && band < study->nr_thresholds &&
	       call->record.call.duration_ns >= PERFGATE_BUCKET_START_NS(study->thresholds[band]))
		band++;
	return band;
}

static void add_to_items(struct study *study, const struct piece *piece, size_t level)
{
	const struct recorded_call *call = piece_call_at(piece, level);
	size_t band = band_of(study, call), last = piece->path->levels - 1;
	const struct recorded_call *span =
		piece_is_call(piece) && piece->span.has_ended ? piece_call_at(piece, last) : NULL;
	bool own = is_own(study, piece, level);

	if (span)
		suspension_take(&study->suspension, span, band_of(study, span), call, band);
	if (piece_is_call(piece) || !call)
		return;
	study->samples[band] += !!piece->function;
	study->has_followers |= !own;
	spend(&cause_of(study, piece)->bands[band], piece, own);
	if (piece->wakers)
		waker_sums_add(&study->wakers, piece->wakers, cause_of(study, piece), band,
			       (double)piece->period);
	if (level < last)
		spend(&item_for(study, PART_REGION, piece->path->names[level + 1], none)
			       ->bands[band],
		      piece, own);
}

void studies_fill_items(void)
{
	pieces_walk(give_to_studies, (void *)&(piece_taker *){ add_to_items });
	for_each(study, studies) {
		for_each(await, (*study)->suspension.awaits) {
			if ((*await)->outer)
				item_for(*study, PART_REGION, (*await)->names[0], none);
		}
	}
}

void studies_free(void)
{
	for (size_t i = 0; i < arrlenu(studies); i++) {
		for_each(item, studies[i]->items)
			free(*item);
		arrfree(studies[i]->items);
		hmfree(studies[i]->index);
		waker_sums_free(&studies[i]->wakers);
		hmfree(studies[i]->levels_in);
		suspension_free(&studies[i]->suspension);
		words_free(&studies[i]->paths);
		free(studies[i]->region);
		free(studies[i]);
	}
	arrfree(studies);
	stays_free();
	pieces_free();
}

bool study_measures_time(const struct study *study)
{
	return study->own_samples &&
	       (counter_is_clock(study->event) || strstr(study->event, "cycles"));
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

// SPDX-License-Identifier: MIT
/* Opens chosen calls: gathers what lay in each, sets it beside the typical ones, and finds its main cause. */
#include <math.h>

#include "report/one_call.h"
#include "report/whole_blocks.h"
#include "util/containers.h"

#define TYPICAL_TIMES_THE_MEDIAN 2
/* A cause of less than this share of the call's extra time would mislead. */
#define LEAST_SHARE 0.25
#define FEWEST_SAMPLES 3
#define STEPS_OF_A_WORST_CALL 200
/* Each piece of a waker is held against so many calls at most. Further ones show only its wakeup. */
#define MOST_CALLS_OF_A_WAKER 256

struct call_key {
	const struct call_set *set;
	uint64_t record, tid;
};

struct set_level {
	struct call_set *set;
	size_t level;
};

typedef void piece_taker(struct call_set *set, const struct piece *piece,
			 const struct recorded_call *call);

static struct call_set **sets;
static struct one_call **calls;
static TABLE_OF(struct call_key, struct one_call *) calls_by_key;
static TABLE_OF(const struct piece_path *, struct set_level *) sets_by_path;
static TABLE_OF(uint32_t, struct one_call **) calls_by_waker;

struct call_set *calls_of_study(const struct profile *profile, const struct study *study,
				size_t kept)
{
	struct call_set *set = allocated(malloc(sizeof(*set)));

	*set = (struct call_set){ profile, study, .ranking = ranking_new(study, kept),
				  .hung = saved_hung_span(profile, study) };
	arrput(sets, set);
	return set;
}

static struct set_level *sets_around(const struct piece_path *path)
{
	struct set_level *around = NULL;

	if (hmfind(sets_by_path, path))
		return hmget(sets_by_path, path);
	for_each(set, sets) {
		size_t level = study_level((*set)->study, path->names, path->levels);

		if (level < path->levels)
			arrput(around, ((struct set_level){ *set, level }));
	}
	hmput(sets_by_path, path, around);
	return around;
}

/* If only one span of a path is open, it has all that lay in that path and in no span that has ended. */
static const struct recorded_call *call_around(const struct piece *piece,
					       const struct set_level *at)
{
	const struct recorded_call *call = piece_call_at(piece, at->level);
	const struct hung_span *hung = &at->set->hung;
	const struct piece_path *path = piece->path;

	if (call || hung->count != 1 || piece->span.levels <= at->level)
		return call;
	while (path->levels > at->level + 1)
		path = path->outer;
	return path == hung->call.record.path ? &hung->call : NULL;
}

static void give_to_sets(const struct piece *piece, void *taker)
{
	struct set_level *around = sets_around(piece->path);
	struct piece whole = *piece;

	if ((piece->function && piece->event != pieces_first_event()) || !whole_blocks_join(&whole))
		return;
	for_each(next, around) {
		const struct recorded_call *call = call_around(piece, next);

		if (call)
			(*(piece_taker **)taker)(next->set, &whole, call);
	}
}

static bool is_record_of(const struct piece *piece, const struct recorded_call *call)
{
	return piece_is_call(piece) && piece->path == call->record.path;
}

/* With its thread, this tells a call from all others. */
static uint64_t record_number(const struct piece *record)
{
	return record->span.has_ended && record->span.id ? record->span.id : ~record->call.start_ns;
}

static void rank_record(struct call_set *set, const struct piece *piece,
			const struct recorded_call *call)
{
	if (is_record_of(piece, call))
		ranking_add(set->ranking, &piece->call, record_number(piece));
}

static void find_typical(struct call_set *set)
{
	size_t median = ranking_bucket(set->ranking, set->ranking->calls / 2 + 1);
	size_t last = bucket_of_duration(TYPICAL_TIMES_THE_MEDIAN * bucket_middle(median));

	set->typical_below_ns = PERFGATE_BUCKET_START_NS(last + 1);
	for (size_t i = 0; i <= last; i++) {
		set->typical_calls += set->study->buckets[i].calls;
		set->typical_ns += bucket_time(set->study, i);
	}
	set->typical_ns /= (double)(set->typical_calls ?: 1);
}

void calls_rank(void)
{
	pieces_walk(give_to_sets, (void *)&(piece_taker *){ rank_record });
	for_each(set, sets) {
		const struct piece *hung = &(*set)->hung.call.record;

		if ((*set)->hung.count)
			ranking_add_open((*set)->ranking, &hung->call, record_number(hung));
		ranking_finish((*set)->ranking);
		if ((*set)->ranking->calls)
			find_typical(*set);
	}
}

struct one_call *calls_open(const struct call_set *set, const struct ranked_call *ranked,
			    size_t most_steps)
{
	struct call_key key = { set, ranked->record, ranked->call.tid };
	struct one_call *call = allocated(malloc(sizeof(*call)));
	bool is_typical = ranked->call.duration_ns < set->typical_below_ns;

	*call = (struct one_call){ set, *ranked, saved_is_open(set->profile, &ranked->call),
				   .has_typical = set->typical_calls > is_typical };
	call->timeline.most = most_steps;
	call->timeline.sample_ns =
		study_measures_time(set->study) ? study_sample_ns(set->study) : 0;
	if (ranked->record && !ranked->call.tid && set->hung.count) {
		call->is_open = true;
		call->timeline.record = set->hung.call.record;
		call_parts_add_open(&call->parts, &set->hung.call.record, set->hung.suspended_in);
	}
	arrput(calls, call);
	hmput(calls_by_key, key, call);
	return call;
}

static void gather(struct call_set *set, const struct piece *piece,
		   const struct recorded_call *call)
{
	const struct piece *record = &call->record;
	struct call_key key = { set, record_number(record), record->call.tid };
	__typeof__(calls_by_key) entry = hmfind(calls_by_key, key);
	struct one_call *opened = entry ? entry->value : NULL;

	if (record->call.duration_ns < set->typical_below_ns)
		call_parts_add(&set->typical, set->study, piece, call);
	if (!opened)
		return;
	call_parts_add(&opened->parts, set->study, piece, call);
	call_parts_add_inner(&opened->parts, set->study, piece, call);
	if (is_record_of(piece, call))
		opened->timeline.record = *piece;
	else
		call_steps_add(&opened->timeline, piece);
}

static bool is_wait_of(const struct call_step *step, const struct call_part *part)
{
	return !step->is_outside && piece_is_wait(&step->piece) && step->piece.stack == part->stack;
}

static bool is_same_waker(const struct wakers *a, const struct wakers *b)
{
	return a->count && b->count && a->chain->kind == b->chain->kind &&
	       a->chain->tid == b->chain->tid && a->chain->region == b->chain->region;
}

static void find_waker(struct call_part *part, const struct call_steps *timeline)
{
	const struct call_step *longest = NULL;
	struct wakers wakers;
	double ended_ns = 0;

	for_each(step, timeline->steps) {
		if (is_wait_of(step, part) && (!longest || step->ns > longest->ns))
			longest = step;
	}
	if (!longest)
		return;
	wakers = piece_wakers(&longest->piece);
	for_each(step, timeline->steps) {
		struct wakers its =
			is_wait_of(step, part) ? piece_wakers(&step->piece) : (struct wakers){ 0 };

		ended_ns += is_same_waker(&its, &wakers) ? step->ns : 0;
	}
	if (ended_ns > part->ns / 2)
		part->wakers = wakers;
}

static const struct frame *work_of_others(const struct call_parts *sums, double least_ns)
{
	const struct call_part *most = NULL;
	double all_ns = 0;

	for_each(part, sums->parts) {
		if (part->kind != PART_FUNCTION)
			continue;
		all_ns += part->ns - part->own_ns;
		if (!most || part->ns - part->own_ns > most->ns - most->own_ns)
			most = part;
	}
	return most && all_ns >= least_ns ? most->function : NULL;
}

/* A call that is hardly slower than the others has no extra time to explain, so its largest part counts. */
static void find_cause(struct one_call *call)
{
	const struct call_set *set = call->set;
	double duration_ns = (double)call->ranked.call.duration_ns, most_ns = 0;
	bool stands_out = call->has_typical && duration_ns > (1 + LEAST_SHARE) * set->typical_ns;
	double extra_ns = duration_ns - (stands_out ? set->typical_ns : 0);

	for_each(part, call->parts.parts) {
		double ns = part->ns - (stands_out ? part->typical_ns : 0);

		if (ns > most_ns && (!part->function || part->count >= FEWEST_SAMPLES)) {
			most_ns = ns;
			call->cause = *part;
		}
	}
	call->has_cause = most_ns >= LEAST_SHARE * extra_ns;
	if (!call->has_cause && stands_out)
		call->has_cause = call_parts_find_region(&call->parts, set->profile->rows,
							 call->timeline.record.path, extra_ns / 2,
							 &call->cause);
	else if (call->has_cause && !call->cause.function)
		call->cause.meanwhile = work_of_others(&call->parts, call->cause.ns / 2);
}

static void conclude(struct one_call *call)
{
	const struct call_set *set = call->set;

	call_parts_settle(&call->parts, set->study, set->profile->rows,
			  (double)call->ranked.call.duration_ns, call->timeline.record.path);
	call_parts_compare(&call->parts, &set->typical, call->has_typical ? set->typical_calls : 0);
	call_steps_add_causes(&call->timeline, call->parts.seen_ns);
	for_each(part, call->parts.parts) {
		if (part->count && !part->function)
			find_waker(part, &call->timeline);
	}
	find_cause(call);
	for_each(thread, call->timeline.threads) {
		struct one_call **woken = hmget(calls_by_waker, thread->tid);

		if (thread->role != ROLE_WAKER || arrlen(woken) == MOST_CALLS_OF_A_WAKER)
			continue;
		arrput(woken, call);
		hmput(calls_by_waker, thread->tid, woken);
	}
}

static void give_to_woken(const struct piece *piece, void *unused)
{
	uint32_t tid = piece->tid;
	struct one_call **woken = hmget(calls_by_waker, tid);

	(void)unused;
	if (piece->function && piece->event != pieces_first_event())
		return;
	for_each(call, woken)
		call_steps_add_wakers(&(*call)->timeline, piece);
}

void calls_fill(void)
{
	bool is_estimated = false;

	for_each(set, sets)
		is_estimated |= (*set)->profile->has_waits && (*set)->study->wakeups_estimated;
	if (is_estimated)
		whole_blocks_find();
	pieces_walk(give_to_sets, (void *)&(piece_taker *){ gather });
	for_each(set, sets)
		call_parts_settle(&(*set)->typical, (*set)->study, (*set)->profile->rows,
				  (*set)->typical_ns * (double)(*set)->typical_calls, NULL);
	for_each(call, calls) {
		if ((*call)->ranked.record)
			conclude(*call);
	}
	if (hmlen(calls_by_waker))
		pieces_walk(give_to_woken, NULL);
	for_each(call, calls)
		call_steps_finish(&(*call)->timeline);
}

void calls_open_worst(const struct profile *profile, const struct study *study,
		      const struct one_call *worst[PERFGATE_WORST_CALLS])
{
	const struct call_set *set = calls_of_study(profile, study, 0);

	calls_rank();
	for (size_t i = 0; i < PERFGATE_WORST_CALLS && study->worst[i].duration_ns; i++)
		worst[i] = calls_open(set, &set->ranking->worst[i], STEPS_OF_A_WORST_CALL);
	calls_fill();
}

double step_usual_ns(const struct one_call *call, const struct call_step *step)
{
	const struct piece_path *path = step->kind == STEP_REGION ? step->piece.path : NULL;
	const struct row *row =
		path ? rows_find(call->set->profile->rows, path->names, path->levels) : NULL;

	return row ? row->percentiles[P50] : NAN;
}

void calls_free(void)
{
	for_each(call, calls) {
		call_parts_free(&(*call)->parts);
		call_steps_free(&(*call)->timeline);
		free(*call);
	}
	for_each(set, sets) {
		ranking_free((*set)->ranking);
		call_parts_free(&(*set)->typical);
		free(*set);
	}
	for (size_t i = 0; i < hmlenu(sets_by_path); i++)
		arrfree(sets_by_path[i].value);
	for (size_t i = 0; i < hmlenu(calls_by_waker); i++)
		arrfree(calls_by_waker[i].value);
	whole_blocks_free();
	arrfree(calls);
	arrfree(sets);
	hmfree(calls_by_key);
	hmfree(sets_by_path);
	hmfree(calls_by_waker);
}

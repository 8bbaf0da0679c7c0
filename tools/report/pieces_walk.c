// SPDX-License-Identifier: MIT
/*
 * Joins samples, waits and calls to the calls that they lay in. A call's record comes when it has ended,
 * so the walk goes backwards: then only the calls that are open at one moment have to be in memory.
 */
#include <math.h>

#include "report/pieces.h"
#include "util/containers.h"

#define FEWEST_TO_SWEEP 1024
/* A span inside one of its own name adds no level, so a chain can be longer than a path. */
#define LONGEST_CHAIN 256
/* A record is written well within this time of its call's end. */
#define LATEST_RECORD_NS 1000000000

struct thread_key {
	const struct piece_path *path;
	uint64_t tid;
};

struct walk {
	void (*visit)(const struct piece *piece, void *context);
	void *context;
	struct piece *held; /* a heap of calls' records, with the one that ends last on top */
	uint64_t time_ns, end_ns; /* of the records just read, and their latest end; or 0 */
};

/* The calls that a walk is within. A thread has several of one path if it enters one span from another. */
static TABLE_OF(struct thread_key, struct recorded_call *) open_calls;
static TABLE_OF(uint64_t, struct recorded_call) open_spans;
static size_t spans_after_sweep;
static struct recorded_call *visited_call;

static struct recorded_call *open_span(uint64_t id)
{
	__typeof__(open_spans) entry = hmfind(open_spans, id);

	return entry ? &entry->value : NULL;
}

static struct recorded_call *call_of_thread(const struct piece_path *path, uint32_t tid,
					    uint64_t time_ns)
{
	struct thread_key key = { path, tid };
	__typeof__(open_calls) entry = hmfind(open_calls, key);

	for (size_t i = entry ? arrlenu(entry->value) : 0; i--;) {
		const struct perfgate_call *call = &entry->value[i].record.call;

		if (time_ns - call->start_ns < (call->duration_ns ?: 1))
			return &entry->value[i];
	}
	return NULL;
}

struct recorded_call *piece_call_at(const struct piece *piece, size_t level)
{
	const struct piece_path *path = piece->path;
	struct perfgate_span_call span = piece->span;

	if (level >= path->levels)
		return NULL;
	if (piece_is_call(piece) && level == path->levels - 1)
		return visited_call;
	while (path->levels > level + 1)
		path = path->outer;
	if (level >= span.levels)
		return call_of_thread(path, piece->call.tid, piece->call.start_ns);
	for (int i = 0; i < LONGEST_CHAIN && level < span.levels; i++) {
		struct recorded_call *call = level + 1 == span.levels ? open_span(span.id) : NULL;

		if (call)
			return call->record.path == path ? call : NULL;
		if (level >= span.outer_levels)
			return call_of_thread(path, span.origin_tid, span.origin_ns);
		span = pieces_span_around(&span);
	}
	return NULL;
}

const struct recorded_call *call_awaiter(const struct recorded_call *inner)
{
	return open_span(inner->awaiter_id);
}

double call_awaited_ns(const struct recorded_call *outer, const struct recorded_call *inner)
{
	double awaited_ns = inner->awaited_ns;

	for (int i = 0; i < LONGEST_CHAIN && awaited_ns && (inner = call_awaiter(inner)); i++) {
		if (inner == outer)
			return awaited_ns;
		awaited_ns *= inner->awaited_ns / fmax((double)inner->record.span.suspended_ns, 1);
	}
	return 0;
}

/* Inner spans come in the order of their ends, from the last, and each takes what the later ones left. */
static void find_awaiter(struct recorded_call *inner)
{
	const struct perfgate_call *call = &inner->record.call;
	struct perfgate_span_call span = inner->record.span;
	struct recorded_call *outer = NULL;
	uint64_t until_ns = inner->open_until_ns;

	for (int i = 0; i < LONGEST_CHAIN && span.outer_id && !outer; i++) {
		outer = open_span(span.outer_id);
		span = pieces_span_around(&span);
	}
	if (!outer)
		return;
	inner->awaiter_id = outer->record.span.id;
	until_ns = outer->open_until_ns < until_ns ? outer->open_until_ns : until_ns;
	if (until_ns <= call->start_ns)
		return;
	inner->awaited_ns = fmin(inner->unclaimed_ns * (double)(until_ns - call->start_ns) /
					 (double)call->duration_ns,
				 outer->unclaimed_ns);
	outer->unclaimed_ns -= inner->awaited_ns;
	outer->open_until_ns = call->start_ns;
}

static void sweep_spans(uint64_t time_ns)
{
	if (hmlenu(open_spans) < 2 * spans_after_sweep + FEWEST_TO_SWEEP)
		return;
	for (size_t i = hmlenu(open_spans); i--;) {
		if (open_spans[i].value.record.call.start_ns > time_ns + LATEST_RECORD_NS) {
			uint64_t id = open_spans[i].key;

			(void)hmdel(open_spans, id);
		}
	}
	spans_after_sweep = hmlenu(open_spans);
}

static struct recorded_call *reach_span(const struct piece *record)
{
	struct recorded_call span = { *record, .open_until_ns = piece_end_ns(record),
				      .unclaimed_ns = (double)record->span.suspended_ns };

	/* perf can save a record twice. */
	if (open_span(record->span.id))
		return NULL;
	sweep_spans(span.open_until_ns);
	find_awaiter(&span);
	hmput(open_spans, record->span.id, span);
	return open_span(record->span.id);
}

static struct recorded_call *reach_call(const struct piece *record)
{
	struct thread_key key = { record->path, record->call.tid };
	struct recorded_call *calls = hmget(open_calls, key);

	while (arrlen(calls) && arrlast(calls).record.call.start_ns >= record->call.start_ns)
		(void)arrpop(calls);
	arrput(calls, ((struct recorded_call){ .record = *record }));
	hmput(open_calls, key, calls);
	return &arrlast(calls);
}

/* A duration is on the recorder's clock, whose rate differs a little from that of a start and a record's time. */
static uint64_t ordered_end_ns(const struct piece *record)
{
	uint64_t end_ns = piece_end_ns(record), drift_ns = record->call.duration_ns / 1000;

	return record->time_ns - end_ns + drift_ns <= 2 * drift_ns ? record->time_ns : end_ns;
}

/* Of two calls that end together, the outer counts as the later. */
static bool ends_later(const struct piece *one, const struct piece *other)
{
	if (ordered_end_ns(one) != ordered_end_ns(other))
		return ordered_end_ns(one) > ordered_end_ns(other);
	return one->path->levels < other->path->levels;
}

static void held_add(struct piece **heap, const struct piece *record)
{
	size_t place = arrlenu(*heap);

	arrput(*heap, *record);
	for (; place && ends_later(record, &(*heap)[(place - 1) / 2]); place = (place - 1) / 2)
		(*heap)[place] = (*heap)[(place - 1) / 2];
	(*heap)[place] = *record;
}

static struct piece held_take_latest(struct piece **heap)
{
	struct piece *all = *heap, latest = all[0], last = arrpop(*heap);
	size_t place = 0, count = arrlenu(all);

	for (size_t child = 1; child < count; place = child, child = 2 * child + 1) {
		child += child + 1 < count && ends_later(&all[child + 1], &all[child]);
		if (!ends_later(&all[child], &last))
			break;
		all[place] = all[child];
	}
	all[place] = last;
	return latest;
}

static void visit_calls_from(struct walk *walk, uint64_t time_ns)
{
	while (arrlen(walk->held) && ordered_end_ns(walk->held) >= time_ns) {
		struct piece record = held_take_latest(&walk->held);

		visited_call = record.span.has_ended && record.span.id ? reach_span(&record) :
									 reach_call(&record);
		if (visited_call)
			walk->visit(&record, walk->context);
	}
}

/*
 * The short calls inside a rare one get their records when that has ended, with its time. So of the records
 * that share a time, only the call that ended last is in its place, and the others are held until theirs.
 */
static void walk_over(const struct piece *piece, void *context)
{
	struct walk *walk = context;

	if (walk->end_ns && (!piece_is_call(piece) || piece->time_ns != walk->time_ns)) {
		visit_calls_from(walk, walk->end_ns);
		walk->end_ns = 0;
	}
	if (!piece_is_call(piece)) {
		walk->visit(piece, walk->context);
		return;
	}
	held_add(&walk->held, piece);
	walk->time_ns = piece->time_ns;
	walk->end_ns = ordered_end_ns(piece) > walk->end_ns ? ordered_end_ns(piece) : walk->end_ns;
}

void pieces_walk(void (*visit)(const struct piece *piece, void *context), void *context)
{
	struct walk walk = { visit, context, .held = NULL };

	pieces_read_backwards(walk_over, &walk);
	visit_calls_from(&walk, 0);
	arrfree(walk.held);
	for (size_t i = 0; i < hmlenu(open_calls); i++)
		arrfree(open_calls[i].value);
	hmfree(open_calls);
	hmfree(open_spans);
	spans_after_sweep = 0;
	visited_call = NULL;
}

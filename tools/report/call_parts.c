// SPDX-License-Identifier: MIT
/* Divides the time of a call among its functions, its waits and its suspension. */
#include <math.h>

#include "report/call_parts.h"
#include "report/whole_blocks.h"
#include "rows/figures.h"
#include "util/containers.h"

/* Less than this share of some time is no explanation for it. */
#define LARGE_SHARE 0.25
/* A timer's samples miss up to one period at each end of a stretch, and a few in between. */
#define MISSED_SAMPLES 2
#define MISSED_SHARE 0.05
/* A sample adds up to so much to its call, so typical calls that are shorter seem to have none. */
#define INTERRUPT_NS 50000

struct known_part {
	struct part_key {
		uint64_t kind;
		const void *subject; /* a frame, a stack or a path, each of which is kept once */
	} key;
	size_t value;
};

/* The calls of one path inside a call. */
struct inner_time {
	const struct piece_path *key;
	double took_ns, unseen_ns;
};

bool piece_is_own(const struct piece *piece, const struct piece *record)
{
	if (!record->span.has_ended)
		return piece->tid == record->tid;
	return piece->span.id && piece->call.kind != PERFGATE_CALL_FOLLOWERS_SAMPLE;
}

double study_sample_ns(const struct study *study)
{
	if (!study->own_samples)
		return study->running_ns;
	return study->own_periods * study_ns_per_period(study) / (double)study->own_samples;
}

static const struct piece_path *common_path(const struct piece_path *a, const struct piece_path *b)
{
	while (a != b && a && b) {
		if (a->levels > b->levels)
			a = a->outer;
		else
			b = b->outer;
	}
	return a == b ? a : NULL;
}

static struct call_part *part_for(struct call_parts *sums, enum part_kind kind, const void *subject,
				  const struct piece_path *path)
{
	struct part_key key = { kind, subject };
	struct call_part *part;

	if (!hmfind(sums->index, key)) {
		hmput(sums->index, key, arrlenu(sums->parts));
		arrput(sums->parts, ((struct call_part){ kind, .path = path }));
	}
	part = &sums->parts[hmget(sums->index, key)];
	part->path = common_path(part->path, path);
	return part;
}

static double piece_ns(const struct study *study, const struct piece *piece)
{
	return (double)piece->period * (piece->function ? study_ns_per_period(study) : 1);
}

/* Of several calls that took its thread, a part keeps the one that did so for longest. */
static void add_suspended(struct call_parts *sums, const struct piece_path *path,
			  const struct piece *record, double ns)
{
	struct call_part *part = part_for(sums, PART_SUSPENDED, path, path);
	struct hindrance found = hindrance_of(record, ns);

	part->ns += ns;
	if (found.path == part->hindrance.path)
		part->hindrance.ns += found.ns;
	else if (found.ns > part->hindrance.ns)
		part->hindrance = found;
}

/* An inner span takes its share of the suspension from the span that awaited it. */
static void add_record(struct call_parts *sums, const struct piece *piece,
		       const struct recorded_call *call)
{
	const struct recorded_call *ended = piece_call_at(piece, piece->path->levels - 1);
	double ns = ended == call ? (double)piece->span.suspended_ns : call_awaited_ns(call, ended);

	if (ended == call)
		sums->recorded_ns += (double)piece->call.duration_ns;
	if (!ns)
		return;
	add_suspended(sums, piece->path, piece, ns);
	if (ended != call)
		add_suspended(sums, call_awaiter(ended)->record.path, piece, -ns);
}

void call_parts_add(struct call_parts *sums, const struct study *study, const struct piece *piece,
		    const struct recorded_call *call)
{
	struct call_part *part;

	if (piece_is_call(piece)) {
		add_record(sums, piece, call);
		return;
	}
	if (piece->function)
		part = part_for(sums, PART_FUNCTION, piece->function, piece->path);
	else
		part = part_for(sums, piece->stack ? PART_BLOCKED : PART_PREEMPTED, piece->stack,
				piece->path);
	part->function = piece->function;
	part->stack = piece->stack;
	part->count++;
	part->queued_ns += (double)whole_block_queued_ns(piece);
	part->ns += piece_ns(study, piece);
	part->own_ns += piece_is_own(piece, &call->record) ? piece_ns(study, piece) : 0;
	sums->samples += !!piece->function;
}

void call_parts_add_open(struct call_parts *sums, const struct piece *record,
			 const struct piece_path *suspended_in)
{
	sums->recorded_ns += (double)record->call.duration_ns;
	part_for(sums, PART_SUSPENDED, suspended_in, suspended_in)->ns +=
		(double)record->span.suspended_ns;
}

static struct inner_time *inner_time_of(struct call_parts *sums, const struct piece_path *path)
{
	if (!hmfind(sums->inner, path))
		hmputs(sums->inner, ((struct inner_time){ .key = path }));
	return hmfind(sums->inner, path);
}

void call_parts_add_inner(struct call_parts *sums, const struct study *study,
			  const struct piece *piece, const struct recorded_call *call)
{
	const struct piece_path *path = piece->path;

	if (!piece_is_own(piece, &call->record) && !piece->span.has_ended)
		return;
	if (!piece_is_call(piece)) {
		for (; path->levels > call->record.path->levels; path = path->outer)
			inner_time_of(sums, path)->unseen_ns -= piece_ns(study, piece);
	} else if (path != call->record.path) {
		struct inner_time *inner = inner_time_of(sums, path);

		inner->took_ns += (double)piece->call.duration_ns;
		inner->unseen_ns +=
			(double)piece->call.duration_ns - (double)piece->span.suspended_ns;
	}
}

static const struct piece_path *place_of_unseen(const struct call_parts *sums,
						const struct piece_path *path, double unseen_ns)
{
	for (size_t i = 0; path && i < hmlenu(sums->inner); i++) {
		if (sums->inner[i].unseen_ns > unseen_ns / 2 &&
		    sums->inner[i].key->levels > path->levels)
			path = sums->inner[i].key;
	}
	return path;
}

static bool may_miss_running(const struct study *study, double least_ns)
{
	const char *modifiers = strchr(study->event ?: "", ':');

	if (!study_measures_time(study))
		return study->running_ns > least_ns;
	/* As in cpu-clock:u. Cycles are scaled to the running time, so their sum cannot tell. */
	return modifiers && strpbrk(modifiers, "uk") &&
	       (!counter_is_clock(study->event) ||
		study->running_ns - study->own_periods > least_ns);
}

/* The rows have the sums of all calls, so a kind of wait whose sum is too small is ruled out. */
static void name_unseen(struct call_parts *sums, const struct study *study, const struct rows *rows,
			struct call_part rest)
{
	const struct row *row =
		rest.path ? rows_find(rows, rest.path->names, rest.path->levels) : NULL;
	double least_ns = LARGE_SHARE * rest.ns, most_ns[PERFGATE_NR_WAITS];

	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++) {
		most_ns[kind] = fmin(study->unrecorded_ns[kind],
				     row ? row->figures[BLOCKED + kind].total : INFINITY);
		rest.may_be |= most_ns[kind] > least_ns ? MAY_BE_WAIT(kind) : 0;
	}
	rest.may_be |= study->away_ns > least_ns ? MAY_BE_ELSEWHERE : 0;
	rest.may_be |= !rest.may_be || may_miss_running(study, least_ns) ? MAY_BE_RUNNING : 0;
	for (int kind = 0; kind < PERFGATE_NR_WAITS && rest.may_be < MAY_BE_RUNNING; kind++) {
		bool is_alone = rest.may_be == MAY_BE_WAIT(kind);
		struct call_part wait = { kind == PERFGATE_WAIT_BLOCKED ? PART_BLOCKED :
									  PART_PREEMPTED,
					  .path = rest.path };

		wait.ns = fmin(rest.ns - (is_alone ? 0 : most_ns[!kind]), most_ns[kind]);
		if (!is_alone && wait.ns <= rest.ns / 2)
			continue;
		rest.ns -= wait.ns;
		if (!is_alone)
			arrput(sums->parts, rest);
		rest = wait;
		break;
	}
	arrput(sums->parts, rest);
}

void call_parts_settle(struct call_parts *sums, const struct study *study, const struct rows *rows,
		       double total_ns, const struct piece_path *path)
{
	double room_ns = total_ns, sampled_ns = 0, surplus;

	for_each(part, sums->parts) {
		/* The calls that have a record stand for those that have none. */
		if (part->kind == PART_SUSPENDED)
			room_ns -= part->ns *= total_ns / fmax(sums->recorded_ns, 1);
		else if (part->kind == PART_FUNCTION)
			sampled_ns += part->own_ns;
		else
			room_ns -= part->own_ns;
		sums->seen_ns += part->own_ns;
		if (part->stack && part->queued_ns > LARGE_SHARE * part->ns)
			part->may_be = MAY_BE_WAIT(PERFGATE_WAIT_BLOCKED) |
				       MAY_BE_WAIT(PERFGATE_WAIT_PREEMPTED);
	}
	room_ns = fmax(room_ns, 0);
	/* A duration is measured and samples only estimate. But several threads can be in a span at once. */
	surplus = sampled_ns > room_ns && !study->overlap_ns ? 1 - room_ns / sampled_ns : 0;
	for_each(part, sums->parts) {
		if (part->kind != PART_FUNCTION)
			continue;
		part->ns -= surplus * part->own_ns;
		part->own_ns *= 1 - surplus;
	}
	room_ns -= sampled_ns;
	if (room_ns > MISSED_SAMPLES * study_sample_ns(study) + MISSED_SHARE * sampled_ns)
		name_unseen(sums, study, rows,
			    (struct call_part){ PART_UNEXPLAINED,
						.path = place_of_unseen(sums, path, room_ns),
						.ns = room_ns });
}

static int compare_parts(const void *a, const void *b)
{
	const struct call_part *left = a, *right = b;
	double more = (right->ns - right->typical_ns) - (left->ns - left->typical_ns);

	if (more)
		return more > 0 ? 1 : -1;
	if (left->kind != right->kind)
		return left->kind < right->kind ? -1 : 1;
	return left->function ? strcmp(left->function->key, right->function->key) : 0;
}

static bool is_unseen(const struct call_part *part)
{
	return part->kind != PART_SUSPENDED && !part->count;
}

void call_parts_compare(struct call_parts *sums, const struct call_parts *typical, uint64_t calls)
{
	for (size_t i = 0; calls && i < hmlenu(sums->index); i++) {
		const struct known_part *same = hmfind(typical->index, sums->index[i].key);

		if (same)
			sums->parts[sums->index[i].value].typical_ns =
				fmax(typical->parts[same->value].ns, 0) / (double)calls;
	}
	hmfree(sums->index);
	if (!sums->parts)
		return;
	if (calls && typical->parts && is_unseen(&arrlast(sums->parts)) &&
	    is_unseen(&arrlast(typical->parts)) &&
	    arrlast(typical->parts).ns > INTERRUPT_NS * (double)calls)
		arrlast(sums->parts).typical_ns = arrlast(typical->parts).ns / (double)calls;
	for (size_t i = arrlenu(sums->parts); i--;) {
		if (sums->parts[i].ns < 1)
			arrdelswap(sums->parts, i);
	}
	qsort(sums->parts, arrlenu(sums->parts), sizeof(*sums->parts), compare_parts);
}

bool call_part_is_among(const struct call_parts *sums, const struct call_part *part, size_t top)
{
	for (size_t i = 0; top && i < arrlenu(sums->parts); i++) {
		const struct call_part *other = &sums->parts[i];

		top -= other->ns > part->ns || (other->ns == part->ns && other < part);
	}
	return top;
}

bool call_parts_find_region(const struct call_parts *sums, const struct rows *rows,
			    const struct piece_path *path, double least_ns, struct call_part *found)
{
	const struct row *outer = rows_find(rows, path->names, path->levels);

	*found = (struct call_part){ PART_REGION, .path = path };
	for (size_t i = 0; outer && i < hmlenu(sums->inner); i++) {
		const struct inner_time *inner = &sums->inner[i];
		const struct row *row = rows_find(rows, inner->key->names, inner->key->levels);
		double usual_ns = row ? row->percentiles[P50] * row->figures[CALLS].total /
						  outer->figures[CALLS].total :
					NAN;

		if (inner->took_ns - usual_ns >= least_ns &&
		    inner->key->levels > found->path->levels)
			*found = (struct call_part){ PART_REGION, .path = inner->key,
						     .ns = inner->took_ns, .typical_ns = usual_ns };
	}
	return found->path != path;
}

void call_parts_free(struct call_parts *sums)
{
	arrfree(sums->parts);
	hmfree(sums->index);
	hmfree(sums->inner);
}

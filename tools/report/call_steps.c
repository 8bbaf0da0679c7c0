// SPDX-License-Identifier: MIT
/* Lays what happened in a call out in time. */
#include <math.h>

#include "report/call_steps.h"
#include "util/containers.h"

/* A thread's samples are told apart to this fraction of the call. */
#define SLOTS 128
/* A call's record is made right after its end, so a wider gap means that perf was given another clock. */
#define SAME_CLOCK_NS 1e6
/* A shorter wait than this share of the call gives its waker no lane. */
#define LEAST_WAKERS_SHARE 0.02

struct sample_slot {
	const struct frame *function;
	const struct piece_path *path;
	double first_ns, last_ns;
	uint32_t samples, lead;
};

const char *step_kind_name(enum step_kind kind)
{
	static const char *const names[] = {
		[STEP_REGION] = "region",	[STEP_FUNCTION] = "function",
		[STEP_BLOCKED] = "blocked",	[STEP_PREEMPTED] = "preempted",
		[STEP_SUSPENDED] = "suspended", [STEP_WAKEUP] = "wakeup",
		[STEP_INSTEAD] = "instead",
	};

	return names[kind];
}

static double duration_of(const struct call_steps *timeline)
{
	return (double)timeline->record.call.duration_ns;
}

static double end_of(const struct call_step *step)
{
	return step->at_ns + step->ns;
}

static double since_start(const struct call_steps *timeline, uint64_t monotonic_ns)
{
	return (double)(int64_t)(monotonic_ns - timeline->record.call.start_ns);
}

static double time_of(const struct call_steps *timeline, const struct piece *piece)
{
	double offset_ns = since_start(timeline, timeline->record.time_ns) - duration_of(timeline);

	return since_start(timeline, piece->time_ns) -
	       (fabs(offset_ns) > SAME_CLOCK_NS ? offset_ns : 0);
}

static struct call_thread *find_thread(const struct call_steps *timeline, uint32_t tid)
{
	for_each(thread, timeline->threads) {
		if (thread->tid == tid)
			return thread;
	}
	return NULL;
}

static struct call_thread *thread_for(struct call_steps *timeline, uint32_t tid, const char *comm,
				      enum thread_role role)
{
	struct call_thread *thread = find_thread(timeline, tid);

	if (thread) {
		thread->role = role < thread->role ? role : thread->role;
		return thread;
	}
	arrput(timeline->threads, ((struct call_thread){ tid, comm, .role = role }));
	return &arrlast(timeline->threads);
}

static int compare_lengths(const void *a, const void *b)
{
	const struct call_step *left = a, *right = b;

	return (left->ns < right->ns) - (left->ns > right->ns);
}

static int compare_starts(const void *a, const void *b)
{
	const struct call_step *left = a, *right = b;

	if (left->at_ns != right->at_ns)
		return left->at_ns < right->at_ns ? -1 : 1;
	return compare_lengths(a, b);
}

static void sort_steps(struct call_steps *timeline, size_t first,
		       int (*compare)(const void *, const void *))
{
	if (arrlenu(timeline->steps) > first)
		qsort(timeline->steps + first, arrlenu(timeline->steps) - first,
		      sizeof(*timeline->steps), compare);
}

/* Those before the first are safe. */
static void keep_longest(struct call_steps *timeline, size_t first)
{
	if (arrlenu(timeline->steps) <= first + timeline->most)
		return;
	sort_steps(timeline, first, compare_lengths);
	timeline->left_out += arrlenu(timeline->steps) - first - timeline->most;
	arrsetlen(timeline->steps, first + timeline->most);
}

/* A slot's function is that of most of its samples if any is, by Boyer and Moore's vote. */
static void add_sample(struct call_steps *timeline, struct call_thread *thread,
		       const struct piece *piece, double at_ns)
{
	struct sample_slot *slot;

	thread->slots = thread->slots ?: allocated(calloc(SLOTS, sizeof(*thread->slots)));
	slot = &thread->slots[(size_t)fmin(fmax(SLOTS * at_ns / duration_of(timeline), 0),
					   SLOTS - 1)];
	slot->first_ns = slot->samples ? fmin(slot->first_ns, at_ns) : at_ns;
	slot->last_ns = slot->samples ? fmax(slot->last_ns, at_ns) : at_ns;
	slot->samples++;
	if (!slot->lead) {
		slot->function = piece->function;
		slot->path = piece->path;
	}
	slot->lead += slot->function == piece->function ? 1 : -1;
	thread->weight_ns += fmax(timeline->sample_ns, 1);
}

static struct call_step step_of(const struct call_steps *timeline, const struct piece *piece)
{
	struct call_step step = { .tid = piece->span.has_ended ? 0 : piece->tid, .piece = *piece };

	if (piece_is_call(piece)) {
		step.at_ns = since_start(timeline, piece->call.start_ns);
		step.ns = (double)piece->call.duration_ns;
		return step;
	}
	step.kind = piece->function ? STEP_FUNCTION : piece->stack ? STEP_BLOCKED : STEP_PREEMPTED;
	step.ns = piece->function ? 0 : (double)piece->period;
	step.at_ns = time_of(timeline, piece) - step.ns;
	return step;
}

static void add_step(struct call_steps *timeline, struct call_thread *thread,
		     const struct call_step *step)
{
	if (step->kind == STEP_FUNCTION) {
		if (thread)
			add_sample(timeline, thread, &step->piece, step->at_ns);
		return;
	}
	if (thread)
		thread->weight_ns += step->ns;
	arrput(timeline->steps, *step);
}

void call_steps_add(struct call_steps *timeline, const struct piece *piece)
{
	struct call_step step = step_of(timeline, piece);
	enum thread_role role = piece_is_own(piece, &timeline->record) ? ROLE_OWN : ROLE_HELPER;

	add_step(timeline, step.tid ? thread_for(timeline, step.tid, piece->comm, role) : NULL,
		 &step);
	if (arrlenu(timeline->steps) > 2 * timeline->most)
		keep_longest(timeline, 0);
}

static void add_functions(struct call_steps *timeline, struct call_thread *thread)
{
	double reach_ns = timeline->sample_ns / 2;
	struct call_step *last = NULL;

	for (size_t i = 0; thread->slots && i < SLOTS; i++) {
		const struct sample_slot *slot = &thread->slots[i];
		double from_ns = fmax(slot->first_ns - reach_ns, last ? end_of(last) : 0);
		double to_ns = fmin(slot->last_ns + reach_ns, duration_of(timeline));

		if (!slot->samples)
			continue;
		if (!last || last->piece.function != slot->function ||
		    last->piece.path != slot->path || from_ns - end_of(last) > reach_ns) {
			arrput(timeline->steps,
			       ((struct call_step){ STEP_FUNCTION, thread->tid, from_ns,
						    .is_outside = thread->role == ROLE_WAKER,
						    .piece = { .function = slot->function,
							       .path = slot->path } }));
			last = &arrlast(timeline->steps);
		}
		last->ns = fmax(to_ns - last->at_ns, 0);
		last->samples += slot->samples;
	}
	free(thread->slots);
	thread->slots = NULL;
}

static int compare_threads(const void *a, const void *b)
{
	const struct call_thread *left = a, *right = b;

	if (left->role != right->role)
		return left->role < right->role ? -1 : 1;
	return (left->weight_ns < right->weight_ns) - (left->weight_ns > right->weight_ns);
}

static void keep_busiest_threads(struct call_steps *timeline)
{
	size_t kept = 0;

	if (arrlenu(timeline->threads) > 1)
		qsort(timeline->threads, arrlenu(timeline->threads), sizeof(*timeline->threads),
		      compare_threads);
	for_each(thread, timeline->threads)
		add_functions(timeline, thread);
	if (arrlenu(timeline->threads) <= MOST_CALL_THREADS)
		return;
	arrsetlen(timeline->threads, MOST_CALL_THREADS);
	for_each(step, timeline->steps) {
		if (!step->tid || find_thread(timeline, step->tid))
			timeline->steps[kept++] = *step;
	}
	timeline->left_out += arrlenu(timeline->steps) - kept;
	arrsetlen(timeline->steps, kept);
}

static int compare_ends_by_thread(const void *a, const void *b)
{
	const struct call_step *left = a, *right = b;

	if (piece_is_wait(&left->piece) != piece_is_wait(&right->piece))
		return piece_is_wait(&left->piece) ? -1 : 1;
	if (left->tid != right->tid)
		return left->tid < right->tid ? -1 : 1;
	return (end_of(left) > end_of(right)) - (end_of(left) < end_of(right));
}

/* The module writes a block and the wait for a CPU that followed it together, when both are over. */
static void part_waits(struct call_steps *timeline, size_t first)
{
	sort_steps(timeline, first, compare_ends_by_thread);
	for (size_t i = first + 1; i < arrlenu(timeline->steps); i++) {
		struct call_step *earlier = &timeline->steps[i - 1], *later = earlier + 1;
		struct call_step *block = earlier->kind == STEP_BLOCKED ? earlier : later;
		const struct call_step *queue = block == earlier ? later : earlier;

		if (block->kind == STEP_BLOCKED && queue->kind == STEP_PREEMPTED &&
		    block->tid == queue->tid &&
		    end_of(earlier) - later->at_ns > fmin(block->ns, queue->ns) / 2)
			block->at_ns = queue->at_ns - block->ns;
	}
}

static const struct piece_path *innermost_span_at(const struct call_steps *timeline, double at_ns)
{
	const struct call_step *found = NULL;

	for_each(step, timeline->steps) {
		if (step->kind == STEP_REGION && !step->tid && step->at_ns <= at_ns &&
		    at_ns < end_of(step) &&
		    (!found || step->piece.path->levels >= found->piece.path->levels))
			found = step;
	}
	return found ? found->piece.path : timeline->record.path;
}

struct stretch {
	double from_ns, to_ns;
};

static int compare_stretches(const void *a, const void *b)
{
	const struct stretch *left = a, *right = b;

	return (left->from_ns > right->from_ns) - (left->from_ns < right->from_ns);
}

static struct stretch *signs_of_running(const struct call_steps *timeline)
{
	struct stretch *signs = NULL;

	arrput(signs, ((struct stretch){ duration_of(timeline), duration_of(timeline) }));
	for_each(step, timeline->steps) {
		if (!step->tid) {
			arrput(signs, ((struct stretch){ step->at_ns, step->at_ns }));
			arrput(signs, ((struct stretch){ end_of(step), end_of(step) }));
		} else if (find_thread(timeline, step->tid)->role == ROLE_OWN) {
			arrput(signs, ((struct stretch){ step->at_ns, end_of(step) }));
		}
	}
	qsort(signs, arrlenu(signs), sizeof(*signs), compare_stretches);
	return signs;
}

/*
 * A span's record has only the sum of its suspensions. A stretch with no sign of a thread in it was one,
 * if it is much longer than all the time for which threads were in the span unseen.
 */
static void add_suspensions(struct call_steps *timeline, double seen_ns)
{
	double entered_ns = duration_of(timeline) - (double)timeline->record.span.suspended_ns;
	double unseen_ns =
		fmin(fmax(entered_ns - seen_ns, 0) + 2 * timeline->sample_ns, entered_ns);
	double least_ns = fmax(2 * unseen_ns, duration_of(timeline) / SLOTS), from_ns = 0;
	struct stretch *signs = signs_of_running(timeline);

	for_each(sign, signs) {
		double ns = fmin(sign->from_ns, duration_of(timeline)) - from_ns;
		struct call_step step = { STEP_SUSPENDED, .at_ns = from_ns, .ns = ns };

		if (ns > least_ns && ns < 2 * (double)timeline->record.span.suspended_ns) {
			step.piece.path = innermost_span_at(timeline, from_ns + ns / 2);
			arrput(timeline->steps, step);
		}
		from_ns = fmax(from_ns, sign->to_ns);
	}
	arrfree(signs);
}

static void add_chain(struct call_steps *timeline, struct call_step wait)
{
	struct wakers wakers = piece_wakers(&wait.piece);

	for (size_t i = 0; i < wakers.count && wakers.chain[i].tid; i++) {
		const struct waker *waker = &wakers.chain[i];
		bool preempts = waker->flags & PERFGATE_WAKER_PREEMPTS;
		struct call_step step = { preempts ? STEP_INSTEAD : STEP_WAKEUP,
					  waker->tid,
					  .ns = preempts ? (double)waker->waited_ns : 0,
					  .is_outside = true,
					  .piece = wait.piece,
					  .link = i + 1 };

		if (arrlen(timeline->threads) >= 2L * MOST_CALL_THREADS &&
		    !find_thread(timeline, waker->tid))
			return;
		thread_for(timeline, waker->tid, waker->comm, ROLE_WAKER);
		step.at_ns = since_start(timeline, waker->time_ns) - step.ns;
		arrput(timeline->steps, step);
		if (i + 1 == wakers.count)
			return;
		waker++;
		step.kind = waker->flags & PERFGATE_WAKER_PREEMPTS ? STEP_PREEMPTED : STEP_BLOCKED;
		step.ns = (double)waker->waited_ns;
		step.at_ns = since_start(timeline, waker->time_ns) - step.ns;
		step.link++;
		arrput(timeline->steps, step);
	}
}

void call_steps_add_causes(struct call_steps *timeline, double seen_ns)
{
	const struct piece *record = &timeline->record;

	if (!record->span.has_ended)
		thread_for(timeline, record->tid, record->comm, ROLE_OWN);
	keep_longest(timeline, 0);
	part_waits(timeline, 0);
	keep_busiest_threads(timeline);
	if (record->span.suspended_ns)
		add_suspensions(timeline, seen_ns);
	for (size_t i = 0, count = arrlenu(timeline->steps); i < count; i++) {
		if (piece_is_wait(&timeline->steps[i].piece) &&
		    timeline->steps[i].ns >= LEAST_WAKERS_SHARE * duration_of(timeline))
			add_chain(timeline, timeline->steps[i]);
	}
	timeline->first_of_wakers = arrlenu(timeline->steps);
}

void call_steps_add_wakers(struct call_steps *timeline, const struct piece *piece)
{
	struct call_step step = step_of(timeline, piece);

	if (!step.tid || end_of(&step) < 0 || step.at_ns > duration_of(timeline))
		return;
	step.is_outside = true;
	add_step(timeline, find_thread(timeline, step.tid), &step);
	if (arrlenu(timeline->steps) > timeline->first_of_wakers + 2 * timeline->most)
		keep_longest(timeline, timeline->first_of_wakers);
}

/* A waker's wait is known from the chain, and from a record of its own if it lay in a region. */
static bool is_recorded_too(const struct call_steps *timeline, const struct call_step *wait)
{
	double middle_ns = wait->at_ns + wait->ns / 2;

	if (!wait->link || (wait->kind != STEP_BLOCKED && wait->kind != STEP_PREEMPTED))
		return false;
	for_each(step, timeline->steps) {
		if (step != wait && step->kind == wait->kind && step->tid == wait->tid &&
		    step->at_ns <= middle_ns && middle_ns <= end_of(step))
			return true;
	}
	return false;
}

void call_steps_finish(struct call_steps *timeline)
{
	keep_longest(timeline, timeline->first_of_wakers);
	part_waits(timeline, timeline->first_of_wakers);
	for_each(thread, timeline->threads)
		add_functions(timeline, thread);
	for (size_t i = arrlenu(timeline->steps); i--;) {
		if (is_recorded_too(timeline, &timeline->steps[i]))
			arrdelswap(timeline->steps, i);
	}
	sort_steps(timeline, 0, compare_starts);
}

void call_steps_free(struct call_steps *timeline)
{
	arrfree(timeline->steps);
	arrfree(timeline->threads);
}

// SPDX-License-Identifier: MIT
/* Chooses the calls that get a record: those that were hit, notable ones, and the calls inside the rarest. */
#include "recording/calls.h"
#include "recording/notable.h"
#include "util/containers.h"

/* A span that never ends, or is hit after its end, is forgotten once twice so many others have been hit. */
#define HIT_SPANS (1 << 15)

#define RECENT_CALLS (1 << 14)
#define KNOWN_PLACES 31
#define MOST_INNER 200 /* of one call */

/* Calls that get ever longer, as in a warm-up, must not use up the share of a stall that follows. */
static const uint32_t opened_each_second[] = {
	[RARE] = 20, [AMONG_WORST] = 100, [OUTSTANDING] = 100
};

struct span_end {
	struct ended_call call;
	char *note;
	enum rarity rarity;
};

struct hit_span {
	uint64_t key;
	bool value;
};

static struct hit_span *hit_spans, *earlier_hit_spans;
static call_writer *write_record;

/* A ring of those that have no record. One that gets it loses its path. */
static struct ended_call *recent;
static size_t nr_recent;
static struct ration opened[OUTSTANDING + 1];

static void add_hit(struct hits *hits, uint64_t time_ns)
{
	size_t index = arrlenu(hits->times_ns);

	arrput(hits->times_ns, time_ns);
	for (; index && hits->times_ns[index - 1] > time_ns; index--)
		hits->times_ns[index] = hits->times_ns[index - 1];
	hits->times_ns[index] = time_ns;
}

static void hit_span(uint64_t id)
{
	if (hmlen(hit_spans) == HIT_SPANS) {
		hmfree(earlier_hit_spans);
		earlier_hit_spans = hit_spans;
		hit_spans = NULL;
	}
	if (id)
		hmput(hit_spans, id, true);
}

static void hit_around(const struct perfgate_span_call *span)
{
	struct task *origin = span->levels - !!span->id > span->outer_levels ?
				      tasks_find(span->origin_tid, span->origin_ns) :
				      NULL;

	hit_span(span->outer_id);
	if (origin)
		add_hit(&origin->hits, span->origin_ns);
}

struct perfgate_span_call calls_note_hit(struct task *task, struct spot spot, uint64_t time_ns)
{
	struct perfgate_span_call span = { 0 };
	struct trail *trail = task->trail;

	if (!rules.records_calls)
		return span;
	add_hit(spot.path->levels ? &task->hits : &task->unnamed_hits, time_ns);
	while (trail && trail->older && trail->thread->begun_ns > time_ns)
		trail = trail->older;
	if (trail)
		span = span_log_look_up(&trail->spans, trail->thread, time_ns);
	hit_span(span.id);
	hit_around(&span);
	return span;
}

static void pass_hits(struct hits *hits, uint64_t time_ns)
{
	for (; hits->passed < arrlenu(hits->times_ns) && hits->times_ns[hits->passed] < time_ns;
	     hits->passed++) {
		if (hits->latest_ns < hits->times_ns[hits->passed])
			hits->latest_ns = hits->times_ns[hits->passed];
	}
}

static void drop_hits(struct hits *hits, uint64_t time_ns)
{
	pass_hits(hits, time_ns);
	if (hits->passed)
		arrdeln(hits->times_ns, 0, hits->passed);
	hits->passed = 0;
}

static void set_aside(const struct ended_call *call)
{
	if (!recent)
		recent = allocated(calloc(RECENT_CALLS, sizeof(*recent)));
	recent[nr_recent++ % RECENT_CALLS] = *call;
}

static bool lies_in(const struct ended_call *inner, const struct ended_call *outer)
{
	if (!inner->path || inner->start_ns < outer->start_ns || inner->start_ns > outer->end_ns)
		return false;
	if (outer->span.has_ended)
		return inner->span.id == outer->span.id || inner->span.outer_id == outer->span.id;
	if (inner->span.id != outer->span.id || inner->span.origin_ns != outer->span.origin_ns)
		return inner->span.origin_tid == outer->tid &&
		       inner->span.origin_ns >= outer->start_ns &&
		       inner->span.origin_ns <= outer->end_ns;
	return inner->tid == outer->tid && inner->path->levels > outer->path->levels;
}

/* So that a report can show a rare call's inner regions in order. */
static void write_inner(const struct ended_call *outer, enum rarity rarity)
{
	size_t left = MOST_INNER;

	if (!outer->path->has_inner ||
	    !ration_take(&opened[rarity], outer->end_ns, opened_each_second[rarity]))
		return;
	for (size_t i = nr_recent; left && i && nr_recent - i < RECENT_CALLS; i--) {
		struct ended_call *inner = &recent[(i - 1) % RECENT_CALLS];

		if (!lies_in(inner, outer))
			continue;
		write_record(inner, NULL,
			     outer->end_ns > inner->end_ns ? outer->end_ns : inner->end_ns);
		inner->path = NULL;
		left--;
	}
}

/* It reads a thread's part of the arena seldom, since each read takes a cache line from that thread. */
struct walker {
	struct task *task;
	struct trail *with_spans; /* NULL if the calls can be in none */
	struct known_place {
		uint32_t place;
		struct path *path;
	} known[KNOWN_PLACES];
};

static struct path *path_at(struct walker *walker, uint32_t place)
{
	struct known_place *known = &walker->known[place / 8 % KNOWN_PLACES];

	if (place && known->place != place)
		*known = (struct known_place){ place, trail_path_at(place) };
	return place ? known->path : empty_path;
}

static void take_call(void *context, const struct log_entry *entry)
{
	struct walker *walker = context;
	struct task *task = walker->task;
	struct trail *trail = walker->with_spans;
	struct hits *hits = entry->place ? &task->hits : &task->unnamed_hits;
	struct path *path = path_at(walker, entry->place);
	uint64_t start_ns = entry->start_ns, end_ns = entry->end_ns;
	enum rarity rarity = notable_judge(path, end_ns, end_ns - start_ns);
	struct ended_call call;
	bool needs_record;

	pass_hits(hits, end_ns);
	needs_record = hits->latest_ns >= start_ns || rarity != ORDINARY;
	/* It can lie in no other call. */
	if (!needs_record && path->levels == 1 && !trail && !tasks_have_called)
		return;
	call = (struct ended_call){ task->pid, task->tid, start_ns, end_ns, path, { 0 } };
	if (trail)
		call.span = span_log_look_up(&trail->spans, trail->thread, end_ns - 1);
	if (!needs_record) {
		set_aside(&call);
		return;
	}
	write_inner(&call, rarity);
	write_record(&call, NULL, end_ns);
}

/* The oldest first. There is one for each exec, which may be too many for a recursion. */
static void pass_trails(struct task *task, uint64_t time_ns)
{
	struct trail **trails = NULL;

	for (struct trail *trail = task->trail; trail; trail = trail->older)
		arrput(trails, trail);
	while (arrlen(trails)) {
		struct trail *trail = arrpop(trails);
		struct walker walker = { .task = task,
					 .with_spans =
						 SHARED_LOAD(trail->thread->spans) ? trail : NULL };

		trail_pass(trail, time_ns, rules.records_calls ? take_call : NULL, &walker);
	}
	arrfree(trails);
}

static void pass_task(struct task *task, uint64_t time_ns)
{
	struct walker unnamed = { .task = task };
	ptrdiff_t ended = 0;

	pass_trails(task, time_ns);
	for (; ended < arrlen(task->unnamed_calls) && task->unnamed_calls[ended].end_ns <= time_ns;
	     ended++)
		take_call(&unnamed, &task->unnamed_calls[ended]);
	if (ended)
		arrdeln(task->unnamed_calls, 0, ended);
	drop_hits(&task->hits, time_ns);
	drop_hits(&task->unnamed_hits, time_ns);
	if (task->died_ns > time_ns)
		return;
	arrfree(task->hits.times_ns);
	arrfree(task->unnamed_hits.times_ns);
	arrfree(task->unnamed_calls);
}

static void take_spans(const struct task *task, struct trail *trail, uint64_t time_ns,
		       struct span_end **ends)
{
	struct span_log *log = &trail->spans;
	size_t count = 0;

	span_log_read(log, trail->thread);
	for (; count < arrlenu(log->ends) && log->ends[count].entry.end_ns <= time_ns; count++) {
		const struct span_entry *entry = &log->ends[count].entry;
		struct ended_call call = { task->pid,
					   task->tid,
					   entry->start_ns,
					   entry->end_ns,
					   trail_path_at(entry->place),
					   entry->call };

		/* The program can make its threads log spans in a run that has no file for them. */
		if (rules.records_calls)
			arrput(*ends, ((struct span_end){ call, log->ends[count].note, ORDINARY }));
		else
			free(log->ends[count].note);
	}
	if (count)
		arrdeln(log->ends, 0, count);
}

static int compare_ends(const void *a, const void *b)
{
	const struct span_end *first = a, *second = b;

	return (first->call.end_ns > second->call.end_ns) -
	       (first->call.end_ns < second->call.end_ns);
}

static void take_span(struct span_end *end)
{
	const struct ended_call *call = &end->call;
	bool is_hit = hmdel(hit_spans, call->span.id);

	is_hit |= hmdel(earlier_hit_spans, call->span.id);
	if (end->rarity == AMONG_WORST)
		end->rarity =
			notable_revise(call->path, call->end_ns, call->end_ns - call->start_ns);
	if (!is_hit && end->rarity == ORDINARY) {
		set_aside(call);
	} else {
		hit_around(&call->span);
		write_record(call, end->rarity == ORDINARY ? NULL : end->note, call->end_ns);
	}
	free(end->note);
}

/* A span hits the calls around it, so spans come first; and the calls inside one may be of any thread. */
void calls_pass(uint64_t time_ns, call_writer *write)
{
	struct span_end *ends = NULL;

	write_record = write;
	for_each(task, known_tasks) {
		for (struct trail *trail = (*task)->trail; trail; trail = trail->older)
			take_spans(*task, trail, time_ns, &ends);
	}
	if (ends)
		qsort(ends, arrlenu(ends), sizeof(*ends), compare_ends);
	for_each(end, ends)
		end->rarity = notable_judge(end->call.path, end->call.end_ns,
					    end->call.end_ns - end->call.start_ns);
	for_each(end, ends)
		take_span(end);
	for_each(task, known_tasks)
		pass_task(*task, time_ns);
	for_each(end, ends)
		write_inner(&end->call, end->rarity);
	arrfree(ends);
}

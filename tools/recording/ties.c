// SPDX-License-Identifier: MIT
/*
 * A new thread or process stays in the calls that it was started in, each until its parent leaves that.
 * The parent never waits to say so: its levels show that one has ended, and its log shows when.
 */
#include <sys/param.h>

#include "recorder/inherit.h"
#include "recording/memory.h"
#include "recording/ties.h"
#include "util/containers.h"

#define OPEN UINT64_MAX

struct tied_call {
	uint64_t start_ns; /* in the parent's level, which has 0 if that inherited it too */
	uint64_t end_ns;
	struct path *path; /* that it made in its own thread */
	bool is_span;
	struct tie origin;
};

static void add_call(struct ties *ties, const struct trail *trail, const struct log_entry *level)
{
	ptrdiff_t index = arrlen(ties->calls);
	struct tied_call call = {
		.path = trail_path_at(level->place),
		.is_span = level->kind == LOG_STAY,
		.origin = { .start_ns = level->start_ns,
			    .thread = arena_ref_of(arena, trail->thread) },
	};

	if (!level->start_ns && index < arrlen(ties->parent->calls))
		call = ties->parent->calls[index];
	call.start_ns = level->start_ns;
	call.end_ns = level->end_ns ?: OPEN;
	arrput(ties->calls, call);
	ties->held += !level->end_ns;
}

static void add_parents_calls(struct ties *ties, struct trail *trail)
{
	struct log_entry *levels = trail_open_levels(trail, ties->born_ns, &ties->checked_ns);
	struct log_entry *ended =
		trail_ended_levels(trail, ties->born_ns, ties->born_ns, ties->checked_ns);

	while (arrlen(ended) && arrlen(levels) < MOST_LEVELS)
		arrput(levels, arrpop(ended));
	for_each(level, levels)
		add_call(ties, trail, level);
	ties->sealed = trail->is_past ? arrlenu(levels) : trail->thread->sealed;
	ties->span = span_log_look_up(&trail->spans, trail->thread, ties->born_ns);
	arrfree(levels);
	arrfree(ended);
}

static void end_call(struct ties *ties, size_t index, uint64_t end_ns)
{
	if (end_ns >= ties->calls[index].end_ns)
		return;
	ties->calls[index].end_ns = end_ns;
	ties->has_lost = true;
}

static void take_parents_ends(struct ties *ties)
{
	ties_update(ties->parent);
	for (ptrdiff_t i = 0;
	     i < MIN(arrlen(ties->calls), arrlen(ties->parent->calls)) && !ties->calls[i].start_ns;
	     i++)
		end_call(ties, i, ties->parent->calls[i].end_ns);
}

void ties_begin(struct ties *ties, struct ties *parent, struct trail *trail, uint64_t born_ns)
{
	ties->parent = parent;
	ties->parents_tid = parent->tid;
	ties->parents_trail = trail;
	ties->born_ns = ties->checked_ns = born_ns;
	if (trail && SHARED_LOAD(trail->thread->begun_ns)) {
		add_parents_calls(ties, trail);
	} else {
		for_each(call, parent->calls) {
			arrput(ties->calls, *call);
			arrlast(ties->calls).start_ns = 0;
		}
		ties->held = arrlenu(ties->calls);
		ties->sealed = parent->sealed;
	}
	take_parents_ends(ties);
	parent->has_children |= ties->held;
	ties->parent = ties->held ? parent : NULL;
}

void ties_copy(struct ties *ties, struct ties *creators)
{
	for_each(call, creators->calls)
		arrput(ties->calls, *call);
	ties->span = creators->span;
	ties->born_ns = creators->born_ns;
	ties->parent = creators->parent;
	ties->parents_tid = creators->parents_tid;
	ties->parents_trail = creators->parents_trail;
	ties->held = creators->held;
	ties->checked_ns = creators->checked_ns;
}

/* Levels end from the innermost. One that a full log lacks had ended by the latest boundary. */
static void find_pops(struct ties *ties, struct trail *trail)
{
	uint64_t until_ns;
	struct log_entry *open = trail_open_levels(trail, ties->born_ns, &until_ns), *ended = NULL;

	if (arrlenu(open) < ties->held)
		ended = trail_ended_levels(trail, ties->born_ns, ties->checked_ns, until_ns);
	for (ptrdiff_t i = 0; ties->held > arrlenu(open); i++)
		end_call(ties, --ties->held, i < arrlen(ended) ? ended[i].end_ns : until_ns);
	ties->checked_ns = until_ns;
	arrfree(open);
	arrfree(ended);
}

void ties_update(struct ties *ties)
{
	struct trail *trail;

	if (!ties->parent)
		return;
	take_parents_ends(ties);
	trail = ties->parents_trail ?: ties->parent->first_trail;
	if (trail && SHARED_LOAD(trail->thread->begun_ns))
		find_pops(ties, trail);
	if (!ties->held)
		ties->parent = NULL;
}

void ties_cut(struct ties *ties, uint64_t time_ns)
{
	ties_update(ties);
	while (ties->held)
		end_call(ties, --ties->held, time_ns);
	ties->parent = NULL;
}

static struct path *inside(struct path *outer, const struct path *named)
{
	if (!named->levels || (outer->levels && equal(outer->name, named->name)))
		return outer;
	return named->outer == outer ? (struct path *)named :
				       paths_inside(outer, named->name, named->is_cut);
}

static struct path *path_of_first(struct ties *ties, size_t count, uint64_t time_ns)
{
	struct path *path = empty_path;

	ties_update(ties);
	for (size_t i = 0; i < MIN(count, arrlenu(ties->calls)); i++) {
		const struct tied_call *call = &ties->calls[i];

		if (call->end_ns > time_ns)
			path = call->is_span ? call->path : inside(path, call->path);
	}
	return path;
}

struct path *ties_path(struct ties *ties, uint64_t time_ns)
{
	return path_of_first(ties, SIZE_MAX, time_ns);
}

struct perfgate_span_call ties_span(const struct ties *ties, uint64_t time_ns)
{
	ptrdiff_t index = arrlen(ties->calls);

	while (index-- && !ties->calls[index].is_span)
		;
	return index >= 0 && ties->calls[index].end_ns > time_ns ? ties->span :
								   (struct perfgate_span_call){ 0 };
}

/* A thread drops such calls at its next boundary, so until then its nodes still have them. */
static struct path *path_at(struct ties *ties, uint32_t place, uint64_t time_ns, size_t left)
{
	const struct node *node = arena_at(arena, place);

	if (node->inherited_depth)
		return path_of_first(ties, node->inherited_depth, time_ns);
	if (!node->outer || !left)
		return empty_path;
	return inside(path_at(ties, node->outer, time_ns, left - 1), trail_path_at(place));
}

struct spot ties_look_up(struct ties *ties, struct trail *trail, uint64_t time_ns)
{
	uint32_t place = ties->calls ? trail_place_at(trail, time_ns) : 0;

	if (!place)
		return trail_look_up(trail, time_ns);
	return (struct spot){ path_at(ties, place, time_ns, MOST_LEVELS), place & PLACE_FLAGS };
}

static uint32_t find_place(struct thread *thread, const struct path *path)
{
	return path && path->levels ?
		       boundary_find_in(arena, thread, find_place(thread, path->outer),
					path->name) :
		       thread->levels[0].place;
}

void ties_seed(struct ties *ties, struct thread *thread, size_t count)
{
	ties_update(ties);
	for (size_t i = 0; i < MIN(count, arrlenu(ties->calls)); i++) {
		const struct tied_call *call = &ties->calls[i];
		bool is_open = call->end_ns == OPEN && call->path->levels;

		inherit_level(arena, thread, is_open ? call->origin : (struct tie){ 0 },
			      is_open && call->is_span ? find_place(thread, call->path->outer) : 0,
			      call->path->name);
	}
	ties->has_lost = false;
}

void ties_tell(const struct ties *ties, const struct thread *thread)
{
	arena_ref ref = thread->ties;

	for (ptrdiff_t i = 0; ref && ties->has_lost && i < arrlen(ties->calls); i++) {
		if (ties->calls[i].end_ns != OPEN)
			SHARED_STORE(((struct tie *)arena_at(arena, ref))[i].thread, 0);
	}
}

void ties_free(struct ties *ties)
{
	arrfree(ties->calls);
}

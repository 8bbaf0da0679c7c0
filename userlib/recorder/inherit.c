// SPDX-License-Identifier: MIT
/*
 * An inherited level has a node of its own, which no push finds, so that perfgate can tell it from the
 * thread's own levels in the log. This is built into the recorder and into perfgate.
 */
#include "inherit.h"

static uint32_t add_node(struct arena *arena, struct thread *thread, uint32_t outer,
			 const char *name, uint32_t depth)
{
	arena_ref ref = boundary_add_node(arena, thread, outer & ~PLACE_FLAGS, name);

	if (ref)
		((struct node *)arena_at(arena, ref))->inherited_depth = depth;
	return (ref ?: outer) | PLACE_INHERITED;
}

void inherit_level(struct arena *arena, struct thread *thread, struct tie tie, uint32_t outer,
		   const char *name)
{
	uint32_t depth = thread->depth + 1;

	if (!thread->ties)
		thread->ties = arena_allocate(arena, thread, MOST_LEVELS * sizeof(tie));
	if (depth - 1 >= MOST_LEVELS)
		return;
	tie.has_left = !tie.thread;
	tie.begins_anew = outer;
	if (!tie.has_left)
		thread->place = add_node(arena, thread, outer ?: thread->place, name, depth);
	if (thread->ties)
		((struct tie *)arena_at(arena, thread->ties))[depth - 1] = tie;
	thread->is_tied |= thread->ties && !tie.has_left;
	thread->levels[depth] = (struct level){ 0, 0, thread->place, false, false };
	thread->depth = depth;
}

static bool has_ended(const struct arena *arena, const struct tie *tie, uint32_t depth)
{
	arena_ref ref = SHARED_LOAD(tie->thread);
	const struct thread *owner = arena_at(arena, ref);

	return !ref || SHARED_LOAD(owner->depth) < depth ||
	       owner->levels[depth].start_ns != tie->start_ns;
}

static uint32_t new_place(struct arena *arena, struct thread *thread, const struct tie *ties,
			  uint32_t depth)
{
	const struct level *level = &thread->levels[depth];
	const struct node *node = arena_at(arena, level->place);
	const struct tie *tie = level->start_ns ? NULL : &ties[depth - 1];

	if (tie && tie->has_left)
		return level[-1].place;
	if (tie ? tie->begins_anew : level->is_entry)
		return level->place;
	if (tie)
		return add_node(arena, thread, level[-1].place, node->name, depth);
	return node->outer ? boundary_find_in(arena, thread, level[-1].place, node->name) :
			     level[-1].place;
}

static void rebuild(struct arena *arena, struct thread *thread, const struct tie *ties,
		    uint32_t top, uint64_t now_ns)
{
	now_ns = boundary_end_stretch(arena, thread, now_ns);
	step_begin(thread, now_ns);
	for (uint32_t depth = 1; depth <= top; depth++) {
		struct level *level = &thread->levels[depth];

		level->place = new_place(arena, thread, ties, depth);
		level->is_call &= boundary_adds_level(arena, level[-1].place, level->place);
	}
	step_end(thread, top, thread->levels[top].place, now_ns);
}

void inherit_refresh(struct arena *arena, struct thread *thread, uint64_t now_ns)
{
	struct tie *ties = arena_at(arena, thread->ties);
	uint32_t top = thread->depth;
	bool has_changed = false, is_tied = false;

	if (!thread->is_tied || top > MOST_LEVELS)
		return;
	for (uint32_t depth = 1; depth <= top && !thread->levels[depth].start_ns; depth++) {
		struct tie *tie = &ties[depth - 1];

		if (!tie->has_left && has_ended(arena, tie, depth)) {
			tie->has_left = true;
			has_changed = true;
		}
		is_tied |= !tie->has_left;
	}
	if (has_changed)
		rebuild(arena, thread, ties, top, now_ns);
	thread->is_tied = is_tied;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a task has of other tasks' regions, in a session with strict paths: the calls that it was started
 * in, while they last. It only reads. Runs in any context, NMI too, under RCU.
 */
#include "gate/view.h"

/* What cannot be told within so many ancestors counts as having ended. */
#define MAX_ANCESTORS 16

static struct pg_marker *own_marker(struct pg_task *t)
{
	struct pg_marker *marker = pg_task_marker(t);

	return pg_owns_marker(t, marker) ? marker : NULL;
}

/* A block that does not notify has only its count of changes to show how far it can have been popped. */
static unsigned int untouched_slots(u32 then, u32 now)
{
	unsigned int changes = ((now & ~PERFGATE_MARKER_DEPTH) - (then & ~PERFGATE_MARKER_DEPTH)) /
			       PERFGATE_MARKER_CHANGE;
	unsigned int both = pg_slots_in_use(then) + pg_slots_in_use(now);

	return both > changes ? (both - changes) / 2 : 0;
}

/* How many of its levels the task has surely stayed in, since its ties were last settled. */
unsigned int pg_view_lasting_ranks(struct pg_task *parent)
{
	struct pg_marker *marker = own_marker(parent);
	unsigned int slots;
	u32 state;

	if (!marker)
		return 0;
	if (!pg_marker_extent(marker).live)
		return READ_ONCE(marker->frozen_ranks);
	state = READ_ONCE(marker->block->state);
	slots = pg_slots_in_use(state);
	if (!READ_ONCE(parent->ties.notifies))
		slots = min(slots, untouched_slots(READ_ONCE(parent->ties.state), state));
	return marker->first_rank + slots;
}

/* Without notice of its pops, a slot that has the name which it had at the fork is taken to be the same. */
unsigned int pg_view_inherited_ranks(struct pg_task *t)
{
	unsigned int ranks = READ_ONCE(t->ties.inherited), slot = 0, used;
	struct pg_marker *marker = own_marker(t);

	if (READ_ONCE(t->ties.is_thread))
		return marker ? 0 : U8_MAX;
	if (!ranks || !marker)
		return 0;
	if (!pg_marker_extent(marker).live)
		return min_t(unsigned int, ranks, READ_ONCE(marker->frozen_ranks));
	used = pg_slots_in_use(READ_ONCE(marker->block->state));
	while (slot < used && (READ_ONCE(t->ties.notifies) ||
			       READ_ONCE(marker->block->name[slot]) == marker->inherited[slot]))
		slot++;
	return min(ranks, marker->first_rank + slot);
}

/* The task whose whole path this one has: itself, unless it is an OpenMP worker with no marker. */
struct pg_task *pg_view_master(struct pg_task *t)
{
	int left = MAX_ANCESTORS;

	while (READ_ONCE(t->ties.is_worker) && !own_marker(t) && left--) {
		struct pg_task *maker = pg_task_maker(t);

		if (!maker || maker->process != t->process)
			break;
		t = maker;
	}
	return t;
}

static u64 hidden_ranks(struct pg_task *t)
{
	u64 unsure = pg_ranks_below(pg_view_inherited_ranks(t)), hidden = 0;
	int left = MAX_ANCESTORS;

	while (unsure) {
		struct pg_task *parent = rcu_dereference(t->ties.parent);
		u64 held;

		if (!parent || !left--)
			break;
		held = pg_ranks_below(pg_view_lasting_ranks(parent));
		held &= pg_ranks_below(READ_ONCE(t->ties.held));
		hidden |= unsure & ~held;
		unsure &= held & pg_ranks_below(pg_view_inherited_ranks(parent));
		t = parent;
	}
	return hidden | unsure;
}

struct pg_view pg_view_of(struct pg_task *t)
{
	struct pg_marker *marker;
	struct pg_task *parent;

	t = pg_view_master(t);
	marker = own_marker(t);
	parent = READ_ONCE(t->ties.is_thread) ? rcu_dereference(t->ties.parent) : NULL;
	if (!marker && parent)
		marker = own_marker(parent);
	return (struct pg_view){ marker, marker ? hidden_ranks(t) : 0 };
}

/* Of markers alone. */
bool pg_view_has_path(struct pg_task *t)
{
	struct pg_view view = pg_view_of(t);
	union pg_extent extent;
	unsigned int i;

	if (!view.marker || !view.hidden)
		return view.marker && pg_marker_has_path(view.marker, true);
	extent = pg_marker_extent(view.marker);
	for (i = 0; i < extent.levels; i++) {
		if (!pg_view_hides(&view, READ_ONCE(view.marker->base_ranks[i])))
			return true;
	}
	for (i = extent.live ? pg_slots_in_use(READ_ONCE(view.marker->block->state)) : 0; i--;) {
		if (READ_ONCE(view.marker->block->name[i]) && !pg_view_hides_slot(&view, i))
			return true;
	}
	return false;
}

/* The task has those of the holder's functions that had been entered by this time. */
static u64 started_under(struct pg_task *t, struct pg_watch *holder)
{
	int left = MAX_ANCESTORS;
	u64 time = U64_MAX;

	for (; t && t != holder->task && left--; t = pg_task_maker(t)) {
		struct pg_watch *watch = pg_watch_find(t, holder->session);

		if (!READ_ONCE(t->ties.is_worker))
			time = watch ? watch->born_ns : 0;
	}
	return t == holder->task ? time : 0;
}

static unsigned int count_frames(struct pg_watch *watch)
{
	struct pg_frames *frames = watch ? READ_ONCE(watch->frames) : NULL;

	/* Pairs with pg_frames_add(). */
	return frames ? smp_load_acquire(&frames->count) : 0;
}

/* The watch of the task, or of its nearest maker, that is inside a function or a pair; or NULL. */
struct pg_watch *pg_view_holder(struct pg_task *t, struct pg_session *session)
{
	int left = MAX_ANCESTORS;

	for (; t && left--; t = pg_task_maker(t)) {
		struct pg_watch *watch = pg_watch_find(t, session);

		if (watch && (pg_is_held(watch) || count_frames(watch)) && !READ_ONCE(t->exited))
			return watch;
	}
	return NULL;
}

static u32 frames_until(struct pg_watch *watch, u64 time)
{
	unsigned int count = count_frames(watch), i = 0;

	while (i < count && READ_ONCE(watch->frames->entered_ns[i]) <= time)
		i++;
	return pg_ranks_below(i);
}

/* A bit for each frame that the watch's process was forked in. */
u32 pg_view_inherited_frames(struct pg_watch *watch)
{
	return frames_until(watch, watch->born_ns);
}

static u32 same_frames(struct pg_watch *child, struct pg_watch *parent)
{
	unsigned int count = min(count_frames(child), count_frames(parent)), i = 0;

	while (i < count &&
	       READ_ONCE(child->frames->entered_ns[i]) == READ_ONCE(parent->frames->entered_ns[i]))
		i++;
	return i ? pg_ranks_below(i) & frames_until(parent, started_under(child->task, parent)) : 0;
}

/* A bit for each of the holder's frames that are in the task's path. */
u32 pg_view_frames(struct pg_task *t, struct pg_watch *holder)
{
	u32 shown = frames_until(holder, started_under(t, holder));
	u32 unsure = shown & pg_view_inherited_frames(holder);
	int left = MAX_ANCESTORS;

	while (unsure && left--) {
		struct pg_watch *parent =
			pg_view_holder(pg_task_maker(holder->task), holder->session);
		u32 same = same_frames(holder, parent);

		shown &= ~unsure | same;
		unsure &= same ? same & pg_view_inherited_frames(parent) : 0;
		holder = parent;
	}
	return shown & ~unsure;
}

/* Whether the function or pair that holds a gate open does so for this task. */
bool pg_view_is_in_hold(struct pg_task *t, struct pg_watch *holder)
{
	u64 held_ns = READ_ONCE(holder->held_ns);
	int left = MAX_ANCESTORS;

	if (count_frames(holder))
		return pg_view_frames(t, holder);
	if (held_ns > started_under(t, holder))
		return false;
	while (pg_hold_is_inherited(holder)) {
		holder = pg_view_holder(pg_task_maker(holder->task), holder->session);
		if (!holder || READ_ONCE(holder->held_ns) != held_ns || !left--)
			return false;
	}
	return true;
}

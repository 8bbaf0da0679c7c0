/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_VIEW_H
#define PG_GATE_VIEW_H

#include "core/watch.h"

/* What a task has of a marker's path. Levels are known by their ranks: see struct pg_ties. */
struct pg_view {
	struct pg_marker *marker; /* NULL if it has no path */
	u64 hidden;
};

static inline u64 pg_ranks_below(unsigned int count)
{
	return count < 64 ? BIT_ULL(count) - 1 : U64_MAX;
}

static inline bool pg_view_hides(const struct pg_view *view, unsigned int rank)
{
	return unlikely(view->hidden) && (view->hidden & BIT_ULL(min(rank, 63U)));
}

static inline bool pg_view_hides_slot(const struct pg_view *view, unsigned int slot)
{
	return unlikely(view->hidden) && pg_view_hides(view, view->marker->first_rank + slot);
}

/* Whether the task has a marker of its own with no inherited level, and so sees all of that. */
static inline bool pg_view_is_own(struct pg_task *t)
{
	return !READ_ONCE(t->ties.inherited) && pg_owns_marker(t, pg_task_marker(t));
}

/* Whether the watch is inside a function or a pair that its process was forked in. */
static inline bool pg_hold_is_inherited(struct pg_watch *watch)
{
	return pg_is_held(watch) && READ_ONCE(watch->held_ns) < watch->born_ns;
}

unsigned int pg_view_lasting_ranks(struct pg_task *parent);
unsigned int pg_view_inherited_ranks(struct pg_task *t);
struct pg_task *pg_view_master(struct pg_task *t);
struct pg_view pg_view_of(struct pg_task *t);
bool pg_view_has_path(struct pg_task *t);
u32 pg_view_frames(struct pg_task *t, struct pg_watch *holder);
u32 pg_view_inherited_frames(struct pg_watch *watch);
bool pg_view_is_in_hold(struct pg_task *t, struct pg_watch *holder);
struct pg_watch *pg_view_holder(struct pg_task *t, struct pg_session *session);

#endif

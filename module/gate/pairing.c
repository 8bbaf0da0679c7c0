// SPDX-License-Identifier: GPL-2.0-only
/*
 * Notices opens and closes that do not pair up: regions that nest or change thread, two sources that
 * fight, a function that never returns. It only counts, and moves no gate.
 * Runs in the task that moved, in any context, under RCU.
 */
#include "core/stamp.h"
#include "gate/pairing.h"
#include "gate/state.h"

#define SOURCE_BIT(source, state) (2 * (source) + ((state) == PG_OPEN))

static bool has_called(struct pg_watch *watch)
{
	return !watch->session->settings.ignores_calls && !READ_ONCE(watch->task->uncalled);
}

bool pg_pairing_has_moved(struct pg_watch *watch)
{
	return READ_ONCE(watch->pairing.hit) != PG_UNSET || has_called(watch);
}

/* Whether the task's own latest move was an open. */
bool pg_pairing_holds_open(struct pg_watch *watch)
{
	enum pg_state hit = READ_ONCE(watch->pairing.hit);

	if (hit != PG_UNSET)
		return hit == PG_OPEN;
	return has_called(watch) && READ_ONCE(watch->task->thread) == PG_OPEN;
}

u32 pg_pairing_opens(struct pg_watch *watch)
{
	return READ_ONCE(watch->pairing.opens) +
	       (has_called(watch) ? READ_ONCE(watch->task->opens) : 0);
}

bool pg_pairing_has_two_sources(struct pg_session *session)
{
	unsigned long sources = READ_ONCE(session->sources);

	return sources & (sources >> SOURCE_BIT(PG_BY_TRIGGER, PG_CLOSED));
}

/* A stray close alone may be a worker's way to stay out. With an open that has no close it is not. */
static void miss_close(struct pg_watch *watch)
{
	if (READ_ONCE(watch->census.strayed) && !watch->pairing.split && !watch->shared) {
		watch->pairing.split = true;
		pg_count(watch->session, split_processes);
	}
}

/*
 * @held: the task's move before this one was an open. @was_open: its gate was open.
 * Returns whether the move is one of a pair that the task made itself.
 */
bool pg_pairing_move(struct pg_watch *watch, enum pg_source source, enum pg_state state, bool held,
		     bool was_open)
{
	struct pg_session *session = watch->session;
	struct pg_pairing *pairing = &watch->pairing;

	if (!test_bit(SOURCE_BIT(source, state), &session->sources))
		set_bit(SOURCE_BIT(source, state), &session->sources);

	if (state == PG_OPEN && held) {
		pairing->depth += was_open && pairing->depth < U8_MAX;
		miss_close(watch);
	} else if (state == PG_CLOSED && !held && !was_open && pairing->depth) {
		pairing->depth--;
		pg_count(session, nested_regions);
		held = true;
	}
	return held;
}

/* Notes what a trigger said; PG_UNSET for a call, which ends that. */
void pg_pairing_set_hit(struct pg_watch *watch, enum pg_state state)
{
	WRITE_ONCE(watch->pairing.hit, state);
	WRITE_ONCE(watch->pairing.opens, watch->pairing.opens + (state == PG_OPEN));
}

static void abandon(struct pg_watch *watch, unsigned int count)
{
	pg_count_by(watch->session, abandoned_functions, count);
	watch->pairing.reentries = 0;
	watch->pairing.jumped = false;
}

/*
 * The task enters an outermost function. If it seems to be inside one, that has been left by a jump,
 * or is making a tail call: then both will return, one right after the other.
 */
void pg_pairing_enter(struct pg_watch *watch, unsigned long sp)
{
	struct pg_pairing *pairing = &watch->pairing;

	if (!watch->frame)
		abandon(watch, pairing->reentries);
	else if (sp > watch->frame || pairing->reentries == U8_MAX)
		abandon(watch, pairing->reentries + 1);
	else
		pairing->reentries++;
}

/* An outermost function returns. */
void pg_pairing_leave(struct pg_watch *watch)
{
	struct pg_pairing *pairing = &watch->pairing;

	if (!watch->frame && pairing->reentries)
		pairing->reentries--;
	pairing->jumped = false;
}

void pg_pairing_jump(struct pg_watch *watch)
{
	watch->pairing.jumped |= watch->frame != 0;
}

/* At exec and exit. A task may well do either inside a function, but hardly after a longjmp. */
void pg_pairing_lose_frame(struct pg_watch *watch)
{
	struct pg_pairing *pairing = &watch->pairing;

	abandon(watch, pairing->reentries + (watch->frame && pairing->jumped));
}

static bool is_in_region(struct pg_watch *watch)
{
	if (!watch->shared)
		return pg_pairing_holds_open(watch);
	return pg_gate_own_state(watch) == PG_OPEN;
}

/* Call before the task's functions and its vote are given up. */
void pg_pairing_exit(struct pg_watch *watch)
{
	lockdep_assert_held(&pg_tasks_lock);
	if (!is_in_region(watch))
		return;
	miss_close(watch);
	if (!watch->shared || watch->shared->live == 1)
		pg_count(watch->session, open_regions);
}

/* Those of tasks that have not exited. Needs RCU. */
u64 pg_pairing_open_regions(struct pg_session *session)
{
	u64 stamp = pg_stamp(), count = 0;
	struct pg_watch *watch;

	lockdep_assert_held(&pg_tasks_lock);
	list_for_each_entry(watch, &session->watches, in_session) {
		if (watch->task->exited || !is_in_region(watch))
			continue;
		count += !watch->shared || watch->shared->counted != stamp;
		if (watch->shared)
			watch->shared->counted = stamp;
	}
	return count;
}

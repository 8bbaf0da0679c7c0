// SPDX-License-Identifier: GPL-2.0-only
/*
 * Brings the current task's ledgers up to date. A boundary does so in its probe, with no lock but the
 * ledger's own. What is lacking then, and all that does not come from a boundary, is left to its work.
 */
#include "compat/memory.h"
#include "core/work.h"
#include "gate/others.h"
#include "tally/enrol.h"
#include "tally/followers.h"
#include "tally/ledger.h"
#include "tally/levels.h"
#include "tally/unended.h"
#include "tally/update.h"
#include "tally/visits.h"

#define PUSH (PERFGATE_MARKER_CHANGE + 1)
#define POP (PERFGATE_MARKER_CHANGE - 1)

/* Programs go through their regions in much the same order each time. */
static __always_inline struct pg_row *guess_row(struct pg_ledger *ledger, u64 address)
{
	struct pg_row *row = ledger->entered ? ledger->entered->successor : NULL;
	struct pg_node *node = row ? row->node : NULL;

	if (!node || node->parent != ledger->node)
		return NULL;
	return pg_user_has(address, (const u64 *)node->name, node->length + 1) ? row : NULL;
}

/* Returns the present row if the name adds no level, and NULL if it takes more than a look. */
static noinline struct pg_row *find_row(struct pg_ledger *ledger, u64 address)
{
	char name[PERFGATE_MAX_NAME + 1];
	int length = pg_path_peek_name(name, address);
	struct pg_node *node = ledger->node;
	struct pg_row *row;

	if (length < 0 || length > PERFGATE_MAX_NAME || node->levels == PERFGATE_MAX_LEVELS)
		return NULL;
	if (node->is_other || (node->parent && pg_node_is_named(node, name, length)))
		return ledger->levels[ledger->depth].row;
	node = pg_store_find(ledger->tallies, node, name, length);
	row = node ? xa_load(&ledger->rows, node->id) : NULL;
	if (!row || !row->histogram)
		return NULL;
	if (ledger->entered && !node->is_other)
		ledger->entered->successor = row;
	return row;
}

static __always_inline bool push(struct pg_ledger *ledger, struct pg_marker *marker,
				 unsigned int slot)
{
	u64 address = READ_ONCE(marker->block->name[slot]);
	struct pg_row *row;

	if (unlikely((s64)address < 0))
		return pg_visits_enter(ledger, marker, slot, address);
	row = guess_row(ledger, address) ?: find_row(ledger, address);
	if (!row)
		return false;
	ledger->levels_before[slot] = ledger->depth;
	if (row->node != ledger->node) {
		ledger->entered = row;
		pg_ledger_enter(ledger, row);
	}
	return true;
}

/* Returns false unless the block has had a single push or pop, and nothing is lacking for it. */
static __always_inline bool take_one_step(struct pg_ledger *ledger, struct pg_marker *marker,
					  u32 state)
{
	unsigned int slots = state & PERFGATE_MARKER_DEPTH;
	u32 change = state - ledger->state;

	if (!ledger->in_step || ledger->marker != marker ||
	    (!ledger->watch->session->may_profile_all &&
	     !pg_path_may_read_current(ledger->watch->session)))
		return false;
	if (change == POP && slots < PERFGATE_MARKER_SLOTS) {
		if (ledger->depth > ledger->levels_before[slots])
			pg_ledger_leave(ledger);
	} else if (change != PUSH || slots - 1 >= PERFGATE_MARKER_SLOTS ||
		   !push(ledger, marker, slots - 1)) {
		return false;
	}
	ledger->state = state;
	return true;
}

static noinline void read_whole(struct pg_ledger *ledger)
{
	struct pg_lack lack;

	lack.what = PG_LACKS_NOTHING;
	pg_ledger_read_counters(ledger);
	pg_levels_read(ledger, false, &lack);
}

/* @marker is NULL for a function. @deferred: a work will follow anyway. Returns what is left for that. */
static __always_inline unsigned long at_boundary(struct pg_watch *watch, struct pg_marker *marker,
						 u32 state, bool deferred)
{
	struct pg_ledger *ledger = pg_ledger_of(watch);
	unsigned long flags, todo = 0;

	if (unlikely(!ledger))
		return PG_TODO_TALLY;
	raw_spin_lock_irqsave(&ledger->lock, flags);
	ledger->fresh = PG_NO_LEVEL;
	if (!marker || !take_one_step(ledger, marker, state)) {
		read_whole(ledger);
		todo = ledger->stale ? PG_TODO_TALLY : 0;
	}
	if (!list_empty(&watch->task->made) && pg_followers_may_run(ledger))
		todo |= PG_TODO_TALLY_FOLLOWERS;
	if (ledger->depth <= 1 && watch->session->settings.is_strict &&
	    pg_others_are_listening(watch->task->process))
		todo |= PG_TODO_TIES;
	ledger->starting = deferred || todo;
	raw_spin_unlock_irqrestore(&ledger->lock, flags);
	return todo;
}

/* A thread that is not tallied can share a span with one that is, so it needs the time too. */
static noinline void leave_to_work(struct pg_task *t, struct pg_marker *marker, u32 operation)
{
	bool about_span =
		operation >= PERFGATE_MARKER_SPAN_BEGUN && operation <= PERFGATE_MARKER_OVERTAKEN;

	if (pg_owns_marker(t, marker) && READ_ONCE(marker->hears_spans) && marker->extent.live)
		pg_marker_set_time(marker, ktime_get_mono_fast_ns());
	pg_work_defer(t, about_span ? PG_TODO_SPAN_CALL : PG_TODO_MARKER_CALL);
}

/* In the probe on a marker's system call. Gates hear of it later, and only if they must. */
void pg_update_for_marker(struct pg_task *t, u32 operation)
{
	struct pg_marker *marker = pg_task_marker(t);
	unsigned long todo = 0;
	struct pg_watch *watch;
	bool tallied = false;
	u32 state;

	if ((operation != PERFGATE_MARKER_PUSHED && operation != PERFGATE_MARKER_POPPED) ||
	    !pg_owns_marker(t, marker) || !READ_ONCE(marker->tallied) || !marker->extent.live) {
		leave_to_work(t, marker, operation);
		return;
	}
	state = READ_ONCE(marker->block->state);
	if ((state & PERFGATE_MARKER_DEPTH) - (operation == PERFGATE_MARKER_PUSHED) <
	    READ_ONCE(marker->notify))
		todo = PG_TODO_MARKER_CALL;
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		if (READ_ONCE(watch->tallied)) {
			tallied = true;
			todo |= at_boundary(watch, marker, state, todo);
		}
	}
	if (!tallied)
		todo |= PG_TODO_MARKER_CALL;
	if (todo)
		pg_work_defer(t, todo | PG_TODO_START_CALLS);
}

/* In the probe on a function, once its frames have changed and the gate has moved. */
void pg_update_for_function(struct pg_watch *watch)
{
	bool deferred = pg_work_is_queued(watch->task);
	unsigned long todo = at_boundary(watch, NULL, 0, deferred);

	if (todo || deferred)
		pg_work_defer(watch->task, todo | PG_TODO_START_CALLS);
}

/* In a probe, before pg_update_for_function(): the frames that have just gone were left unfinished. */
void pg_update_cut_short(struct pg_watch *watch)
{
	struct pg_ledger *ledger = pg_ledger_of(watch);
	unsigned long flags;

	if (!ledger)
		return;
	raw_spin_lock_irqsave(&ledger->lock, flags);
	ledger->cut_short = true;
	read_whole(ledger);
	ledger->cut_short = false;
	raw_spin_unlock_irqrestore(&ledger->lock, flags);
}

/* A bracket that opens inside a name only lets that be measured. */
static unsigned long match_bracket(struct pg_ledger *ledger, struct pg_lack *lack)
{
	struct pg_ledger_level *level = &ledger->levels[0];
	bool open = READ_ONCE(ledger->watch->brackets);

	if (ledger->brackets && !open)
		ledger->closed_ns = ktime_get_mono_fast_ns();
	ledger->brackets = open;
	if (open == (level->kind >= PG_LEVEL_PARTIAL) ||
	    (open && (ledger->depth || ledger->node->parent)))
		return 0;
	if (open && !level->row->histogram) {
		*lack = (struct pg_lack){ PG_LACKS_HISTOGRAM, ledger, level->row->node };
		return 0;
	}
	pg_ledger_bracket(ledger, open, true, ktime_get_mono_fast_ns());
	ledger->starting |= open;
	return open ? PG_TODO_START_CALLS : 0;
}

/* The gains since it began to follow the path have yet to be added, and can still go to its own row. */
static void leave_shared_row(struct pg_ledger *ledger, struct pg_lack *lack)
{
	struct pg_node *node = ledger->row->node;

	if (!ledger->row->shared || !(ledger->tallies->flags & PERFGATE_TALLIES_PER_THREAD))
		return;
	ledger->row = xa_load(&ledger->rows, node->id) ?: ledger->row;
	if (ledger->row->shared)
		*lack = (struct pg_lack){ PG_LACKS_ROW, ledger, node };
}

static unsigned long update(struct pg_ledger *ledger, bool changed, struct pg_lack *lack)
{
	struct pg_task *t = ledger->watch->task;
	struct pg_marker *marker = pg_task_marker(t);
	bool whole = changed || ledger->stale || !ledger->leads ||
		     ledger->marker != (pg_owns_marker(t, marker) ? marker : NULL);
	struct pg_node *before = ledger->node;
	bool led = ledger->leads;
	unsigned long todo;

	leave_shared_row(ledger, lack);
	if (lack->what && !pg_store_is_starved(ledger->tallies))
		return 0;
	lack->what = PG_LACKS_NOTHING;
	pg_ledger_read_counters(ledger);
	if (whole)
		pg_levels_read(ledger, true, lack);
	todo = lack->what ? 0 : match_bracket(ledger, lack);
	pg_ledger_check_gate(ledger);
	if (!lack->what)
		leave_shared_row(ledger, lack);
	if ((led || ledger->leads) && (before != ledger->node || led != ledger->leads) &&
	    pg_followers_may_run(ledger))
		todo |= PG_TODO_TALLY_FOLLOWERS;
	return todo;
}

/* Returns a reference to the first session that lacks something, or NULL once all have been updated. */
static struct pg_session *update_all(struct pg_task *t, unsigned long *todo, struct pg_lack *lack)
{
	bool changed = *todo & (PG_TODO_INHERIT_PATH | PG_TODO_BOUNDARY);
	struct pg_watch *watch;

	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_ledger *ledger = pg_ledger_of(watch);

		if (!READ_ONCE(watch->tallied))
			continue;
		lack->what = ledger ? PG_LACKS_NOTHING : PG_LACKS_LEDGER;
		if (ledger) {
			raw_spin_lock_irq(&ledger->lock);
			*todo |= update(ledger, changed, lack);
			raw_spin_unlock_irq(&ledger->lock);
		}
		if (lack->what && pg_store_is_starved(watch->session->tallies))
			pg_count(watch->session, untallied_calls);
		else if (lack->what && refcount_inc_not_zero(&watch->session->refs))
			return watch->session;
	}
	return NULL;
}

/* For the current task. Returns false if there was no memory. */
bool pg_update_provide(struct pg_session *session, struct pg_task *t, const struct pg_lack *lack)
{
	bool done;

	if (!pg_store_lock(session->tallies))
		return true;
	if (lack->what == PG_LACKS_LEDGER)
		done = pg_enrol_give_ledger(session, t);
	else if (lack->what == PG_LACKS_UNENDED)
		done = pg_unended_provide(session->tallies, lack->node);
	else
		done = pg_store_provide(session->tallies, lack);
	pg_store_unlock(session->tallies, done);
	if (!done)
		pg_count(session, untallied_calls);
	return done;
}

/* Call once the gate has heard of the task's path, and before counters are switched. Returns more to do. */
unsigned long pg_update_in_work(struct pg_task *t, unsigned long todo)
{
	struct pg_session *session;
	struct pg_lack lack;
	int failures = 0;

	while (!(current->flags & PF_EXITING) && failures < PG_MAX_FAILURES) {
		rcu_read_lock();
		session = update_all(t, &todo, &lack);
		rcu_read_unlock();
		if (!session)
			break;
		failures += !pg_update_provide(session, t, &lack);
		pg_session_put(session);
	}
	return todo;
}

static void start_calls(struct pg_task *t, struct pg_ledger *ledger)
{
	struct pg_marker *marker = pg_task_marker(t);
	u64 now = ktime_get_mono_fast_ns();

	if (ledger->fresh <= ledger->depth && pg_owns_marker(t, marker) && marker->extent.live)
		pg_marker_set_time(marker, now);
	pg_ledger_restart_fresh(ledger, now);
}

/* At the end of a work that began at a boundary, so that a call's time has no switching in it. */
void pg_update_start_calls(struct pg_task *t)
{
	struct pg_watch *watch;

	rcu_read_lock();
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_ledger *ledger = pg_ledger_of(watch);

		if (!ledger)
			continue;
		raw_spin_lock_irq(&ledger->lock);
		if (ledger->starting)
			start_calls(t, ledger);
		ledger->starting = false;
		raw_spin_unlock_irq(&ledger->lock);
	}
	rcu_read_unlock();
}

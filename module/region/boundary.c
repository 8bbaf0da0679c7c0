// SPDX-License-Identifier: GPL-2.0-only
/*
 * A path has changed, and sessions that cannot wait for a sample to find that out are told. This also
 * decides how much the marker has to notify from now on.
 * Runs in the work of a task that has that path, under pg_tasks_lock unless it concerns that alone.
 */
#include "compat/rcu.h"
#include "core/stamp.h"
#include "gate/moves.h"
#include "gate/others.h"
#include "gate/state.h"
#include "gate/view.h"
#include "region/boundary.h"
#include "region/path.h"
#include "region/table.h"

struct pass {
	struct pg_task *self;
	struct pg_marker *marker;
	struct pg_task *marker_owner;
	u64 stamp;
	u32 wanted_slots;
	bool tallied;
	bool has_looked, master_has_path;
	unsigned long todo;
};

/* Another task is told only if it has the same master, and a view can take a thousand steps. */
static bool worker_is_inside(struct pass *pass, struct pg_session *session, struct pg_task *t)
{
	if (!pass->has_looked)
		pass->master_has_path = pg_view_has_path(t);
	pass->has_looked = true;
	return pass->master_has_path || pg_others_have(session, t);
}

/* Those who share a marker have one path, unless paths are strict. */
static bool is_inside(struct pass *pass, struct pg_session *session, struct pg_task *t)
{
	struct pg_path *path;

	if (!session->settings.nr_selected && session->settings.is_strict && t != pass->self &&
	    !pg_view_is_own(t))
		return worker_is_inside(pass, session, t);
	if (!session->settings.nr_selected)
		return pg_names_has_path(session, session->settings.is_strict ? t : pass->self);
	if (pass->self->exited)
		return false;
	if (session->pass == pass->stamp)
		return session->pass_is_selected;
	session->pass = pass->stamp;
	session->pass_is_selected = false;
	path = pg_path_get();
	if (path && pg_path_may_read_current(session)) {
		pg_path_read(path, session, pass->self, NULL);
		pg_path_count_flags(path, session);
		session->pass_is_selected = pg_table_selects(session, path->names, path->size);
	} else {
		pg_count(session, unreadable_names);
	}
	pg_path_put();
	return session->pass_is_selected;
}

static void count_region(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;
	enum pg_state setting = pg_gate_setting(session, watch->task);

	if (setting == PG_UNSET)
		pg_names_note(session, PERFGATE_STATE_OPENED_BY_NAMES);
	else if (setting == PG_CLOSED || !session->settings.nr_selected)
		return;
	pg_count(session, regions);
	if (!watch->named)
		pg_moves_name_opener(watch);
}

static void tell_own(struct pass *pass, struct pg_watch *watch, bool inside)
{
	bool began = inside && !READ_ONCE(watch->inside);

	pass->todo |= pg_names_set_inside(watch, inside);
	/* What the watch last heard may be out of date, after a race with tell_alone(). */
	if (!watch->session->settings.nr_selected && pg_watch_is_switched(watch) &&
	    pg_names_wanted_slots(watch))
		pass->todo |= PG_TODO_MATCH;
	if (watch->session->settings.one_gate)
		pass->todo |= pg_override_follow_up(watch);
	if (began && pg_owns_marker(pass->self, pass->marker))
		count_region(watch);
}

/* With strict paths, the others have theirs read in their own works, when their ties change. */
static bool may_speak_for(struct pass *pass, struct pg_session *session, struct pg_task *t)
{
	return !session->settings.is_strict || pg_view_master(t) == pg_view_master(pass->self);
}

static void tell(struct pass *pass, struct pg_task *t)
{
	struct pg_watch *watch;

	hlist_for_each_entry(watch, &t->watches, in_task) {
		const struct pg_settings *settings = &watch->session->settings;
		bool has_path = pg_names_marker(watch->session, t) == pass->marker;
		u32 slots = pg_names_wanted_slots(watch);

		pass->tallied |= watch->tallied && t == pass->marker_owner;
		if (has_path)
			pass->wanted_slots = max(pass->wanted_slots, slots);
		else if (slots && settings->per_process && !settings->one_gate)
			pass->wanted_slots = max(pass->wanted_slots, 1U);

		if (t == pass->self)
			tell_own(pass, watch,
				 slots && !t->exited && is_inside(pass, watch->session, t));
		else if (slots && has_path && settings->has_followers && !t->exited &&
			 may_speak_for(pass, watch->session, t) &&
			 pg_names_set_inside(watch, is_inside(pass, watch->session, t)))
			pass->todo |= PG_TODO_KICK_MARKER;
	}
}

/* Whether the change may have been from no path to one, or back. */
static bool may_be_outermost(struct pg_marker *marker)
{
	return !marker->extent.live || pg_slots_in_use(READ_ONCE(marker->block->state)) <= 1;
}

static void tell_process(struct pass *pass)
{
	struct task_struct *thread;
	struct pg_task *t;

	pg_for_each_thread(current, thread) {
		t = pg_task_find(thread);
		if (t)
			tell(pass, t);
	}
}

/* Tells the marker's owner and those of its followers that are not dozing, if the owner wants as much. */
static bool tell_awake(struct pass *pass)
{
	struct pg_task *t;

	if (pass->marker_owner != pass->self || pg_is_crowded(pass->self->process))
		return false;
	tell(pass, pass->self);
	if (!pass->wanted_slots || pass->wanted_slots < pass->marker->notify)
		return false;
	hlist_for_each_entry(t, &pass->marker->awake, in_markers_awake)
		tell(pass, t);
	/* The kick takes those that are asleep off the list, also if they have no switched copies. */
	if (!hlist_empty(&pass->marker->awake) && pass->wanted_slots == 1)
		pass->todo |= PG_TODO_KICK_MARKER;
	return true;
}

/* Whether the boundary concerns no other task, and leaves the marker's settings as they are. */
static bool is_alone(struct pg_task *t, struct pg_marker *marker)
{
	bool switched = false, tallied = false;
	struct pg_watch *watch;

	/* Pairs with pg_boundary_rejoin() and pg_names_attach(): they see the path, or this sees them. */
	smp_mb();
	if (!pg_owns_marker(t, marker) || READ_ONCE(marker->notify) != 1 ||
	    READ_ONCE(marker->inherited_slots) || !hlist_empty(&marker->awake) ||
	    READ_ONCE(t->process->switched) || pg_is_crowded(t->process))
		return false;
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		if (watch->session->settings.per_process || watch->session->settings.nr_selected)
			return false;
		switched |= pg_names_wanted_slots(watch);
		tallied |= READ_ONCE(watch->tallied);
	}
	return switched && tallied == READ_ONCE(marker->tallied);
}

/* So that threads which mark at once do not wait for each other. Returns 0 if it cannot be done. */
static unsigned long tell_alone(struct pg_task *t)
{
	unsigned long todo = PG_TODO_MATCH;
	struct pg_watch *watch;

	if (!is_alone(t, pg_task_marker(t)))
		return 0;
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		bool inside = pg_names_wanted_slots(watch) && pg_names_has_path(watch->session, t);

		if (pg_names_set_own_inside(watch, inside) && inside) {
			count_region(watch);
			todo |= PG_TODO_OPENING;
		}
	}
	return todo;
}

static unsigned long tell_all(struct pg_task *t)
{
	struct pass pass = { .self = t, .marker = pg_task_marker(t), .stamp = pg_stamp() };
	bool whole_process = pass.marker && READ_ONCE(t->process->switched);

	if (pass.marker) {
		pass.marker_owner = pass.marker->owner;
		/* A follower on its way out cannot read the path that the others go on to have. */
		if (t->exited && pass.marker_owner)
			return 0;
		pg_names_recount(t->process, pass.marker);
	}
	if (whole_process) {
		tell_process(&pass);
	} else if (pass.marker && refcount_read(&pass.marker->refs) > 1) {
		if (!tell_awake(&pass))
			tell_process(&pass);
	} else {
		tell(&pass, t);
		/* A session may watch only some other thread. */
		if (!pass.wanted_slots && pg_is_crowded(t->process))
			tell_process(&pass);
	}
	if (pass.marker) {
		pg_marker_set_notify(pass.marker, pass.wanted_slots);
		pg_marker_set_tallied(pass.marker, pass.tallied);
	}
	if (whole_process && may_be_outermost(pass.marker))
		pass.todo |= PG_TODO_KICK_PROCESS | PG_TODO_MATCH;
	return pass.todo;
}

/* Returns what else the current task has to do. */
unsigned long pg_boundary(struct pg_task *t)
{
	unsigned long todo;

	rcu_read_lock();
	todo = tell_alone(t);
	if (!todo) {
		raw_spin_lock_irq(&pg_tasks_lock);
		todo = tell_all(t);
		raw_spin_unlock_irq(&pg_tasks_lock);
	}
	rcu_read_unlock();
	return todo;
}

/* For a follower that has dozed through some boundaries and calls. Call before it looks at its gate. */
void pg_boundary_rejoin(struct pg_task *t)
{
	struct pass pass = { .self = t, .stamp = pg_stamp() };
	struct pg_watch *watch;

	rcu_read_lock();
	raw_spin_lock_irq(&pg_tasks_lock);
	pg_scope_need_kicks(t, PERFGATE_SCOPE_TEAM);
	/* Pairs with is_alone(), and with finish() in call.c. */
	smp_mb();
	hlist_for_each_entry(watch, &t->watches, in_task) {
		if (watch->session->settings.has_followers && !t->exited &&
		    !pg_owns_marker(t, pg_task_marker(t)))
			pg_names_set_inside(watch, pg_names_wanted_slots(watch) &&
							   is_inside(&pass, watch->session, t));
	}
	raw_spin_unlock_irq(&pg_tasks_lock);
	rcu_read_unlock();
}

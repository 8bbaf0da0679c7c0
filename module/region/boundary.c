// SPDX-License-Identifier: GPL-2.0-only
/*
 * A path has changed, and sessions that cannot wait for a sample to find that out are told. This also
 * decides how much the marker has to notify from now on.
 * Runs in the work of a task that has that path, under pg_tasks_lock.
 */
#include "compat/memory.h"
#include "compat/rcu.h"
#include "core/stamp.h"
#include "gate/moves.h"
#include "gate/state.h"
#include "region/boundary.h"
#include "region/path.h"
#include "region/table.h"

struct pass {
	struct pg_task *self;
	struct pg_marker *marker;
	u64 stamp;
	u32 wanted_slots;
	unsigned long todo;
};

/* A watch can outlast the right to profile, as when a setuid program is started. */
static bool may_see(struct pg_session *session)
{
	return session->may_profile_all ||
	       (pg_cred_is_within(current_cred(), session->cred) && pg_current_is_dumpable());
}

static bool is_inside(struct pass *pass, struct pg_session *session)
{
	struct pg_path *path;

	if (!session->settings.nr_selected)
		return pg_names_has_path(session, pass->self);
	if (pass->self->exited)
		return false;
	if (session->pass == pass->stamp)
		return session->pass_is_selected;
	session->pass = pass->stamp;
	session->pass_is_selected = false;
	path = pg_path_get();
	if (path && may_see(session)) {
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
	bool began = inside && !watch->inside;

	pass->todo |= pg_names_set_inside(watch, inside);
	if (watch->session->settings.one_gate)
		pass->todo |= pg_override_follow_up(watch);
	if (began && pg_owns_marker(pass->self, pass->marker))
		count_region(watch);
}

static void tell(struct pass *pass, struct pg_task *t)
{
	struct pg_watch *watch;

	hlist_for_each_entry(watch, &t->watches, in_task) {
		const struct pg_settings *settings = &watch->session->settings;
		bool has_path = pg_names_marker(watch->session, t) == pass->marker;
		u32 slots = pg_names_wanted_slots(watch);

		if (has_path)
			pass->wanted_slots = max(pass->wanted_slots, slots);
		else if (slots && settings->per_process && !settings->one_gate)
			pass->wanted_slots = max(pass->wanted_slots, 1U);

		if (t == pass->self)
			tell_own(pass, watch,
				 slots && !t->exited && is_inside(pass, watch->session));
		else if (slots && has_path && settings->has_followers && !t->exited &&
			 pg_names_set_inside(watch, is_inside(pass, watch->session)))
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

/* Returns what else the current task has to do. */
unsigned long pg_boundary(struct pg_task *t)
{
	struct pass pass = { .self = t, .stamp = pg_stamp() };
	bool whole_process;

	rcu_read_lock();
	raw_spin_lock_irq(&pg_tasks_lock);
	pass.marker = pg_task_marker(t);
	/* A follower on its way out cannot read the path that the others go on to have. */
	if (t->exited && pass.marker && pass.marker->owner)
		goto unlock;

	if (pass.marker)
		pg_names_recount(t->process, pass.marker);
	whole_process = pass.marker && READ_ONCE(t->process->switched);
	if (whole_process || (pass.marker && refcount_read(&pass.marker->refs) > 1)) {
		tell_process(&pass);
	} else {
		tell(&pass, t);
		/* A session may watch only some other thread. */
		if (!pass.wanted_slots && pg_is_crowded(t->process))
			tell_process(&pass);
	}
	if (pass.marker)
		pg_marker_set_notify(pass.marker, pass.wanted_slots);
	if (whole_process && may_be_outermost(pass.marker))
		pass.todo |= PG_TODO_KICK_PROCESS | PG_TODO_MATCH;
unlock:
	raw_spin_unlock_irq(&pg_tasks_lock);
	rcu_read_unlock();
	return pass.todo;
}

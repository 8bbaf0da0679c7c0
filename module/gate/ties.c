// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ties a new task to the calls that it is started in, and tells those tasks whose counters depend on it when
 * such a call ends or their process's path changes. While a session wants to know, a parent's marker notifies
 * of the slots that children are in. Runs in tracepoints and in a task's work, under pg_tasks_lock.
 */
#include <linux/smp.h>

#include "compat/arch.h"
#include "core/work.h"
#include "gate/cpu_wide.h"
#include "gate/openmp.h"
#include "gate/others.h"
#include "gate/override.h"
#include "gate/ties.h"
#include "gate/view.h"

/* Families may lie inside each other, so for more children their parent's is walked once. */
#define FAMILIES_WALKED 4

/* Whether a session with strict paths watches the task. Needs RCU. */
bool pg_ties_are_wanted(struct pg_task *t)
{
	struct pg_watch *watch;

	hlist_for_each_entry_rcu(watch, &t->watches, in_task, lockdep_is_held(&pg_tasks_lock)) {
		if (watch->session->settings.is_strict)
			return true;
	}
	return false;
}

static bool are_wanted_everywhere(void)
{
	struct pg_session *session;

	list_for_each_entry(session, &pg_cpu_wide_sessions, in_cpu_wide) {
		if (session->settings.is_strict)
			return true;
	}
	return false;
}

/* Has the task look at its path again. With @cpus, the caller goes on to interrupt it, and waits. */
static void tell(struct pg_task *t, struct cpumask *cpus)
{
	int cpu;

	pg_others_stop_listening(t);
	if (!pg_work_defer_to(t, PG_TODO_FOLLOW))
		return;
	cpu = pg_running_cpu(t->task);
	if (cpu >= 0 && cpus)
		__cpumask_set_cpu(cpu, cpus);
	else if (cpu >= 0)
		kick_process(t->task);
}

static void tell_family(struct pg_task *top, struct cpumask *cpus)
{
	struct pg_watch *watch;
	struct pg_task *t;

	for (t = top; t; t = pg_task_next_descendant(t, top)) {
		hlist_for_each_entry(watch, &t->watches, in_task) {
			if (pg_others_concern(watch) && t->task != current) {
				tell(t, cpus);
				break;
			}
		}
	}
}

static void untie(struct pg_task *t)
{
	hlist_del_init(&t->ties.in_parent);
	RCU_INIT_POINTER(t->ties.parent, NULL);
}

/* The newest child is the first, and is in the most calls. */
static void leave_from(struct pg_task *parent, unsigned int ranks, struct cpumask *cpus)
{
	unsigned int families = 0;
	struct hlist_node *next;
	struct pg_task *child;

	hlist_for_each_entry_safe(child, next, &parent->ties.children, ties.in_parent) {
		if (child->ties.held <= ranks)
			break;
		WRITE_ONCE(child->ties.held, ranks);
		if (!ranks)
			untie(child);
		if (pg_ties_are_wanted(child) && ++families <= FAMILIES_WALKED)
			tell_family(child, cpus);
	}
	if (families > FAMILIES_WALKED)
		tell_family(parent, cpus);
}

/* The marker hears of fewer slots only at its next boundary. */
static void guard_slots(struct pg_task *t, struct pg_marker *marker)
{
	struct pg_task *newest =
		hlist_entry_safe(t->ties.children.first, struct pg_task, ties.in_parent);
	int inherited = t->ties.inherited - marker->first_rank;
	int held = (newest ? newest->ties.held : 0) - marker->first_rank;

	WRITE_ONCE(marker->inherited_slots, clamp(inherited, 0, PERFGATE_MARKER_SLOTS - 1));
	marker->guarded =
		t->ties.notifies ? clamp(max(inherited, held), 0, PERFGATE_MARKER_SLOTS) : 0;
	WRITE_ONCE(t->ties.is_guarded, marker->guarded);
	pg_marker_raise_notify(marker, marker->guarded);
}

/* Takes in what has become of the task's own levels. */
static void settle(struct pg_task *t, struct cpumask *cpus)
{
	struct pg_marker *marker = pg_task_marker(t);

	leave_from(t, pg_view_lasting_ranks(t), cpus);
	if (!pg_owns_marker(t, marker))
		return;
	WRITE_ONCE(t->ties.inherited, pg_view_inherited_ranks(t));
	WRITE_ONCE(t->ties.is_thread, false);
	if (!t->ties.inherited)
		untie(t);
	if (marker->extent.live)
		WRITE_ONCE(t->ties.state, READ_ONCE(marker->block->state));
	WRITE_ONCE(t->ties.notifies, pg_ties_are_wanted(t) || are_wanted_everywhere());
	guard_slots(t, marker);
}

/* A session has begun to watch the task, or to switch its events. */
void pg_ties_attach(struct pg_watch *watch)
{
	if (watch->session->settings.is_strict)
		tell(watch->task, NULL);
}

/* The thread has got another's marker. A CPU-wide session may need to know whether it is a worker. */
void pg_ties_note_follower(struct pg_task *t)
{
	if (!t->ties.is_identified && are_wanted_everywhere())
		tell(t, NULL);
}

static bool seek_worker(struct pg_task *t)
{
	if (pg_task_marker(t) && !pg_owns_marker(t, pg_task_marker(t)) && !t->ties.is_identified)
		tell(t, NULL);
	return false;
}

/* The session's number of CPU-wide events has changed. */
void pg_ties_update_cpu_wide(struct pg_session *session)
{
	lockdep_assert_held(&session->mutex);
	if (!session->settings.is_strict || !session->nr_cpu_wide || session->has_sought_workers)
		return;
	session->has_sought_workers = true;
	pg_tasks_any(seek_worker);
}

static void tie(struct pg_task *t, struct pg_task *maker, bool thread)
{
	struct pg_task *source = pg_view_master(maker), *parent = source;
	struct pg_marker *marker = pg_task_marker(source);
	bool owns = pg_owns_marker(source, marker);
	unsigned int guarded;

	if (owns)
		settle(source, NULL);
	else
		parent = rcu_dereference(source->ties.parent);
	/* A process has a copy of the names in its maker's marker, which need not be its parent's. */
	if (!parent || (!thread && pg_task_marker(parent) != pg_task_marker(maker)))
		return;
	t->ties.held = owns ? pg_view_lasting_ranks(source) : source->ties.held;
	if (!t->ties.held)
		return;
	if (owns)
		hlist_add_head(&t->ties.in_parent, &parent->ties.children);
	else
		hlist_add_behind(&t->ties.in_parent, &source->ties.in_parent);
	rcu_assign_pointer(t->ties.parent, parent);
	if (!owns)
		return;
	guarded = marker->guarded;
	guard_slots(source, marker);
	/* A master may be in a pop that saw no need to notify, so only it can vouch for the new slots. */
	if (source != maker && marker->guarded > guarded) {
		WRITE_ONCE(source->ties.notifies, false);
		if (pg_work_defer_to(source, PG_TODO_TIES))
			kick_process(source->task);
	}
}

static void tie_to_functions(struct pg_watch *watch, struct pg_task *maker)
{
	struct pg_watch *holder = pg_view_holder(maker, watch->session);
	struct pg_frames *frames = holder ? READ_ONCE(holder->frames) : NULL;

	watch->born_ns = ktime_get_mono_fast_ns();
	if (frames && READ_ONCE(frames->count) > holder->tied_frames)
		WRITE_ONCE(holder->tied_frames, READ_ONCE(frames->count));
}

/* For a new task, once it has its watches. Needs RCU. */
void pg_ties_fork(struct pg_task *t, struct pg_task *maker, u64 clone_flags)
{
	bool thread = clone_flags & CLONE_THREAD;
	struct pg_watch *watch;

	lockdep_assert_held(&pg_tasks_lock);
	t->ties.is_thread = thread;
	if (pg_task_marker(maker) && !t->ties.inherited) {
		t->ties.inherited = U8_MAX;
		tie(t, maker, thread);
	}
	hlist_for_each_entry(watch, &t->watches, in_task) {
		if (watch->session->settings.is_strict) {
			tie_to_functions(watch, maker);
			pg_work_defer_to(t, PG_TODO_FOLLOW);
		}
	}
}

/* Call once its names have become its marker's base. Returns what the task has to do. Needs RCU. */
unsigned long pg_ties_exec(struct pg_task *t)
{
	struct pg_marker *marker = pg_task_marker(t);
	unsigned long flags;

	if (marker || t->ties.is_thread) {
		raw_spin_lock_irqsave(&pg_tasks_lock, flags);
		WRITE_ONCE(t->ties.is_thread, false);
		WRITE_ONCE(t->ties.is_worker, false);
		if (!marker) {
			WRITE_ONCE(t->ties.inherited, 0);
			untie(t);
		} else if (!t->ties.notifies) {
			leave_from(t, marker->first_rank, NULL);
		}
		raw_spin_unlock_irqrestore(&pg_tasks_lock, flags);
	}
	return pg_ties_are_wanted(t) ? PG_TODO_FOLLOW : 0;
}

/* Call once it has no marker of its own. Returns what it has to do. */
unsigned long pg_ties_exit(struct pg_task *t)
{
	struct pg_task *made;

	/* LLVM's runtime gives them to another master. */
	list_for_each_entry(made, &t->made, in_maker)
		WRITE_ONCE(made->ties.is_worker, false);
	pg_others_stop_listening(t);
	untie(t);
	if (pg_ties_are_wanted(t))
		return PG_TODO_TIES;
	leave_from(t, 0, NULL);
	return 0;
}

/* Call before the task's record is destroyed. */
void pg_ties_free(struct pg_task *t)
{
	struct hlist_node *next;
	struct pg_task *child;

	pg_others_stop_listening(t);
	untie(t);
	hlist_for_each_entry_safe(child, next, &t->ties.children, ties.in_parent)
		untie(child);
}

static bool has_left_tied_frame(struct pg_watch *watch)
{
	return watch->frames && watch->frames->count < READ_ONCE(watch->tied_frames);
}

/* In a uprobe of the current task's. Inside an inherited function, its own ones decide its gate. */
void pg_ties_after_hit(struct pg_session *session)
{
	struct pg_task *t = pg_task_find(current);
	struct pg_watch *watch = t ? pg_watch_find(t, session) : NULL;

	if (!watch || !pg_others_concern(watch))
		return;
	if (pg_hold_is_inherited(watch))
		pg_work_defer(t, pg_override_follow_up(watch));
	if (has_left_tied_frame(watch) || pg_others_are_listening(t->process))
		pg_work_defer(t, PG_TODO_TIES);
}

/* Returns whether the task has regions of its own, which others may depend on. */
static bool review_functions(struct pg_task *t, struct cpumask *cpus)
{
	bool has_any = false, has_left = false;
	struct pg_watch *watch;

	hlist_for_each_entry(watch, &t->watches, in_task) {
		has_any |= watch->frames || watch->held_ns;
		if (watch->tied_frames && (t->exited || has_left_tied_frame(watch))) {
			WRITE_ONCE(watch->tied_frames, t->exited ? 0 : watch->frames->count);
			has_left = true;
		}
	}
	if (has_left)
		tell_family(t, cpus);
	return has_any;
}

/* One that is on no CPU looks again when it gets one, and costs nothing until then. */
static void tell_listeners(struct pg_task *self, struct cpumask *cpus)
{
	struct hlist_node *next;
	struct pg_task *t;

	hlist_for_each_entry_safe(t, next, &self->process->listeners, ties.in_listeners) {
		if (t != self && (pg_running_cpu(t->task) < 0 || pg_others_is_out_of_date(t)))
			tell(t, cpus);
	}
}

/* What the task has to do for a path that has changed without its own doing. */
static unsigned long catch_up(struct pg_task *t, bool has_regions)
{
	unsigned long todo = 0;
	struct pg_watch *watch;

	hlist_for_each_entry(watch, &t->watches, in_task) {
		if (!pg_others_concern(watch))
			continue;
		todo |= PG_TODO_TALLY | (has_regions ? PG_TODO_BOUNDARY : 0);
		if (pg_watch_is_switched(watch))
			todo |= PG_TODO_REJOIN | PG_TODO_MATCH;
	}
	return t->exited ? 0 : todo;
}

static void identify(struct pg_task *t)
{
	if (t->ties.is_identified)
		return;
	WRITE_ONCE(t->ties.is_worker,
		   !thread_group_leader(current) && pg_openmp_is_current_worker());
	WRITE_ONCE(t->ties.is_identified, true);
}

/* Entering the kernel is all that is wanted of the interrupted task. */
static void interrupt(void *info)
{
}

static bool concerns_nobody(struct pg_task *t)
{
	return hlist_empty(&t->ties.children) && !READ_ONCE(t->ties.is_guarded) &&
	       !READ_ONCE(t->ties.inherited) && !READ_ONCE(t->ties.is_thread) &&
	       !pg_others_are_listening(t->process);
}

/* In the task's work, before a boundary reaches the gate. Returns what else it has to do. */
unsigned long pg_ties_review(struct pg_task *t, unsigned long todo)
{
	struct cpumask *cpus;
	bool has_regions, changed;

	if (!(todo & (PG_TODO_FOLLOW | PG_TODO_TIES)) && concerns_nobody(t))
		return 0;
	if (todo & PG_TODO_FOLLOW)
		identify(t);
	cpus = get_cpu_ptr(&pg_cpus_to_interrupt);
	cpumask_clear(cpus);
	rcu_read_lock();
	raw_spin_lock_irq(&pg_tasks_lock);
	settle(t, cpus);
	has_regions = review_functions(t, cpus) || pg_owns_marker(t, pg_task_marker(t));
	changed = pg_others_listen(t) || (todo & PG_TODO_FOLLOW);
	if (has_regions || t->exited)
		tell_listeners(t, cpus);
	todo = changed ? catch_up(t, has_regions) : 0;
	raw_spin_unlock_irq(&pg_tasks_lock);
	rcu_read_unlock();
	if (!cpumask_empty(cpus))
		smp_call_function_many(cpus, interrupt, NULL, true);
	put_cpu_ptr(&pg_cpus_to_interrupt);
	return todo;
}

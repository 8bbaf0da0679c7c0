// SPDX-License-Identifier: GPL-2.0-only
/*
 * Switches all the copies of an event at once: when it joins or leaves, and in scope all. That goes
 * through the perf file's own ioctl, with a veto for each copy. Task context, under session->mutex.
 */
#include <linux/delay.h>

#include "gate/open_time.h"
#include "gate/scope_all.h"
#include "gate/watching.h"
#include "switch/switch.h"
#include "switch/user_enable.h"

#define RESTORE_TRIES 100

/* Enables every copy that should run, or disables every copy that should not. */
static void drive(struct pg_event *weak, bool enable)
{
	struct file *file = weak->file;
	const struct cred *old;
	bool untimed;
	long err;

	lockdep_assert_held(&weak->session->mutex);
	/* It would gain enabled time without running, and perf would scale its count up by that. */
	if (enable && pg_is_unplugged(weak->root))
		return;
	untimed = enable && READ_ONCE(weak->user_enabled) && !pg_cpu_times_cgroups(weak->root);
	WRITE_ONCE(weak->driver, current);
	/* A security module judges the profiler, and not the program that happens to be calling. */
	old = override_creds(file->f_cred);
	err = file->f_op->unlocked_ioctl(
		file, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	revert_creds(old);
	WRITE_ONCE(weak->driver, NULL);
	if (err)
		pg_count(weak->session, missed);
	if (enable && !weak->leaving && (untimed || pg_runs_untimed(weak->root)))
		pg_count(weak->session, untimed_cgroup_events);
}

static void switch_session(struct pg_session *session)
{
	u64 start = local_clock();
	int change = pg_all_begin_switch(session);
	struct pg_event *weak;
	bool timed = false;

	if (change) {
		pg_open_time_change(session, change);
		/* Siblings before their leader, as in a context's list. */
		list_for_each_entry_reverse(weak, &session->events, in_session) {
			if (!weak->switched)
				continue;
			drive(weak, session->all.switch_open);
			timed |= weak->clock;
			cond_resched();
		}
	}
	pg_all_end_switch(session);
	if (timed)
		pg_count_switch_time(session, start);
}

/* Switches the sessions of scope all whose gate the current task has moved. */
void pg_switch_sessions(struct pg_task *t)
{
	struct pg_session *session;

	while ((session = pg_all_get_unswitched(t))) {
		mutex_lock(&session->mutex);
		switch_session(session);
		mutex_unlock(&session->mutex);
		pg_session_put(session);
	}
}

static void tell_owner(struct pg_event *weak)
{
	struct pg_task *owner;

	rcu_read_lock();
	owner = pg_task_find(pg_owner_of(weak->root));
	if (owner)
		WRITE_ONCE(owner->owns_switched, true);
	rcu_read_unlock();
}

void pg_switch_attach(struct pg_event *weak)
{
	struct pg_session *session = weak->session;

	if (pg_open_time_add_switched(session, 1) == 1 && !session->settings.one_gate)
		pg_open_time_update_all(session);
	/* Again, now that the watches count as switched: from here on a call queues a work. */
	if (pg_watch_copies(session, weak->root, weak->adopted))
		pg_count(session, missed);
	/* The event may be the first, or have brought along a task that is in a named region. */
	if (session->settings.one_gate)
		switch_session(session);
	pg_user_enable_start(weak);
	tell_owner(weak);
	if (weak->user_enabled || weak->on_exec)
		drive(weak, false);
}

/* When a hardware event joins a software group, the kernel resets the states of its members. */
void pg_switch_correct(struct pg_event *weak)
{
	if (weak->switched)
		drive(weak, false);
}

static void impose_choice(struct pg_event *weak)
{
	drive(weak, false);
	if (READ_ONCE(weak->user_enabled))
		drive(weak, true);
}

/* PERF_EVENT_IOC_MODIFY_ATTRIBUTES has disabled a breakpoint, and enabled it again if asked to. */
void pg_switch_follow_modify(struct pg_event *weak)
{
	if (!pg_user_enable_was_modified(weak))
		return;
	pg_user_enable_follow_attr(weak);
	impose_choice(weak);
}

/* Call when the event is no longer filtered. */
void pg_switch_finish_refresh(struct pg_event *weak)
{
	if (pg_user_enable_take_held(weak))
		drive(weak, true);
}

static void collect(struct perf_event *root, void *list)
{
	struct pg_event *weak;

	rcu_read_lock();
	weak = pg_event_find(root);
	if (weak && READ_ONCE(weak->switched) && refcount_inc_not_zero(&weak->refs))
		llist_add(&weak->in_own, list);
	rcu_read_unlock();
}

/*
 * A call has enabled or disabled all the events that the current task opened. The compiler may have
 * inlined that past the probes, so this is the only sure word of it. They are switched after the
 * visit: a target in exec can hold a lock that the ioctl needs, and want the one that the visit holds.
 */
void pg_switch_own_events(bool enable)
{
	struct pg_event *weak, *next;
	LLIST_HEAD(own);

	pg_visit_own_events(collect, &own);
	llist_for_each_entry_safe(weak, next, llist_del_all(&own), in_own) {
		mutex_lock(&weak->session->mutex);
		if (weak->file && weak->switched) {
			pg_user_enable_record(weak, enable);
			impose_choice(weak);
		}
		mutex_unlock(&weak->session->mutex);
		pg_event_put(weak);
	}
}

/* When hotplug migrates an uncore event to another CPU, the kernel enables it there, past the veto. */
void pg_switch_follow_migration(struct pg_event *weak)
{
	int cpu = pg_cpu_of(weak->root);

	lockdep_assert_held(&weak->session->mutex);
	if (cpu != weak->cpu && weak->switched) {
		pg_count(weak->session, missed);
		drive(weak, false);
	}
	weak->cpu = cpu;
}

static bool is_restored(struct pg_event *weak)
{
	struct perf_event *copy;
	bool restored = true;

	pg_lock_copies(weak->root);
	rcu_read_lock();
	for_each_copy(copy, weak->root) {
		if (pg_may_be_forking(copy) ||
		    (pg_is_disabled(copy) &&
		     pg_copy_should_run(weak, pg_task_find(pg_copy_task(copy)))))
			restored = false;
	}
	rcu_read_unlock();
	pg_unlock_copies(weak->root);
	return restored;
}

/* A fork can read a copy's state before the enable and list its own copy after it. */
static void restore(struct pg_event *weak)
{
	int tries = RESTORE_TRIES;

	while (!pg_is_unplugged(weak->root) && !is_restored(weak) && tries--) {
		drive(weak, true);
		if (tries < RESTORE_TRIES - 1)
			usleep_range(100, 1000);
	}
}

/* Gives the event back in the state that its profiler last chose. */
void pg_switch_detach(struct pg_event *weak)
{
	pg_switch_follow_migration(weak);
	pg_user_enable_leave(weak);
	if (!pg_event_is_closed(weak))
		restore(weak);
	pg_user_enable_stop(weak);
	pg_open_time_add_switched(weak->session, -1);
}

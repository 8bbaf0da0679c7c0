// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gates an event by disabling it. A task switches its own copies, in its work. All copies at once
 * are switched by the perf file's own ioctl, under session->mutex, with a veto for each copy.
 */
#include <linux/delay.h>
#include <linux/sched/clock.h>
#include <linux/wait_bit.h>

#include "compat/perf.h"
#include "compat/rcu.h"
#include "switch.h"
#include "watch.h"
#include "wish.h"
#include "work.h"

#define BATCH 16
#define RESTORE_TRIES 100

struct pending {
	struct perf_event *copy;
	struct pg_event *weak;
	bool run;
};

static bool is_wrong(struct perf_event *copy, bool run)
{
	return run ? pg_is_disabled(copy) : pg_is_enabled(copy);
}

/* An entry holds its event as a switcher, so the file stays open and the copy stays alive. */
static int find_wrong(struct pg_task *t, struct perf_event_context *ctx, struct pending *batch)
{
	struct perf_event *copy;
	int count = 0;

	rcu_read_lock();
	list_for_each_entry_rcu(copy, &ctx->event_list, event_entry) {
		struct pg_event *weak = pg_event_find(copy);
		bool run;

		/* Pairs with pg_wish_start(). */
		if (!weak || !atomic_read_acquire(&weak->switchers) || READ_ONCE(weak->leaving))
			continue;
		run = pg_wish_should_run(weak, t);
		if (!is_wrong(copy, run) || !atomic_inc_not_zero(&weak->switchers))
			continue;
		batch[count++] = (struct pending){ copy, weak, run };
		if (count == BATCH)
			break;
	}
	rcu_read_unlock();
	return count;
}

static void put_switcher(struct pg_event *weak)
{
	if (atomic_dec_and_test(&weak->switchers))
		wake_up_var(&weak->switchers);
}

/* A profiler that changed its wish meanwhile found the copy as it was, and left it alone. */
static void switch_copy(struct pg_task *t, struct pending *pending)
{
	bool done;

	do {
		done = pending->run;
		if (done)
			perf_event_enable(pending->copy);
		else
			perf_event_disable(pending->copy);
		pg_rcu_enter();
		pending->run = pg_wish_should_run(pending->weak, t);
		pg_rcu_leave();
	} while (pending->run != done);
}

static void switch_batch(struct pg_task *t, struct pending *batch, int count)
{
	struct pg_event *timed = NULL;
	u64 start = local_clock();
	int i;

	t->switching = true;
	for (i = 0; i < count; i++) {
		if (batch[i].weak->clock)
			timed = batch[i].weak;
		switch_copy(t, &batch[i]);
	}
	t->switching = false;
	if (timed)
		pg_stats_count_switch(timed->session, start);
	for (i = 0; i < count; i++)
		put_switcher(batch[i].weak);
}

/* An ioctl holds the root's child_mutex across all copies, or for a lone root its context's mutex. */
static void wait_for_ioctls(struct perf_event_context *ctx)
{
	struct perf_event *copy;

	mutex_lock(&ctx->mutex);
	list_for_each_entry(copy, &ctx->event_list, event_entry) {
		if (pg_event_is_weak(copy)) {
			mutex_lock(&pg_root_of(copy)->child_mutex);
			mutex_unlock(&pg_root_of(copy)->child_mutex);
		}
	}
	mutex_unlock(&ctx->mutex);
}

static void match_context(struct pg_task *t, struct perf_event_context *ctx)
{
	/* Bounded, since an event whose buffer is full disables itself as fast as it is enabled. */
	int passes = READ_ONCE(ctx->nr_events) / BATCH + 2;
	struct pending batch[BATCH];
	int count;

	do {
		count = find_wrong(t, ctx, batch);
		if (count)
			switch_batch(t, batch, count);
	} while (count == BATCH && --passes);
}

/* Makes the current task's copies match. It never touches another's, which can vanish any time. */
void pg_switch_match(struct pg_task *t, unsigned long todo)
{
	struct perf_event_context *ctx;
	struct pg_watch *watch;
	int i;

	might_sleep();
	pg_rcu_enter();
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		if (pg_watch_is_switched(watch)) {
			pg_watch_account(watch);
			pg_watch_time_awake(watch);
		}
	}
	pg_rcu_leave();

	for (i = 0; i < PG_NR_CONTEXTS; i++) {
		ctx = pg_context_pin(i);
		if (!ctx)
			continue;
		if (todo & PG_TODO_RECHECK)
			wait_for_ioctls(ctx);
		if (todo & PG_TODO_EXECED)
			pg_wish_after_exec(t, ctx);
		match_context(t, ctx);
		pg_context_unpin(ctx);
	}
}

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
	untimed = enable && READ_ONCE(weak->wish) && !pg_cpu_times_cgroups(weak->root);
	WRITE_ONCE(weak->driver, current);
	/* A security module judges the profiler, and not the program that happens to be calling. */
	old = override_creds(file->f_cred);
	err = file->f_op->unlocked_ioctl(
		file, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	revert_creds(old);
	WRITE_ONCE(weak->driver, NULL);
	if (err)
		pg_stats_miss(weak->session);
	if (enable && !weak->leaving && (untimed || pg_runs_untimed(weak->root)))
		weak->session->stats.totals.untimed_cgroup_events++;
}

/* Scope all: fixes the state that the session's switched events are to take. */
static void take_aim(struct pg_session *session)
{
	unsigned long flags;

	WRITE_ONCE(session->applied, PG_UNSET);
	/* Either a mover sees that nothing is applied, or this sees its move. */
	smp_mb();
	flags = pg_session_lock(session);
	pg_stats_count_open(session, session->all_open - session->aim_open);
	WRITE_ONCE(session->aim_open, session->all_open);
	pg_session_unlock(session, flags);
}

static void switch_session(struct pg_session *session)
{
	bool was_open = session->aim_open;
	u64 start = local_clock();
	struct pg_event *weak;
	bool timed = false;

	take_aim(session);
	if (session->aim_open != was_open) {
		/* Siblings before their leader, as in a context's list. */
		list_for_each_entry_reverse(weak, &session->events, in_session) {
			if (!weak->switched)
				continue;
			drive(weak, session->aim_open);
			timed |= weak->clock;
			cond_resched();
		}
	}
	/* A mover that finds this applied returns at once, so the switching must be over. */
	smp_store_release(&session->applied, session->aim_open ? PG_OPEN : PG_CLOSED);
	if (timed)
		pg_stats_count_switch(session, start);
}

static struct pg_session *get_dirty_session(struct pg_task *t)
{
	struct pg_session *session = NULL;
	struct pg_watch *watch;

	rcu_read_lock();
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		if (READ_ONCE(watch->dirty) && refcount_inc_not_zero(&watch->session->refs)) {
			WRITE_ONCE(watch->dirty, false);
			session = watch->session;
			break;
		}
	}
	rcu_read_unlock();
	return session;
}

/* Switches the sessions of scope all whose gate the current task has moved. */
void pg_switch_sessions(struct pg_task *t)
{
	struct pg_session *session;

	while ((session = get_dirty_session(t))) {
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
	owner = pg_task_find(READ_ONCE(weak->root->owner));
	if (owner)
		WRITE_ONCE(owner->owns_switched, true);
	rcu_read_unlock();
}

void pg_switch_attach(struct pg_event *weak)
{
	struct pg_session *session = weak->session;

	if (pg_stats_add_switched(session, 1) == 1) {
		if (session->scope == PERFGATE_SCOPE_ALL)
			switch_session(session);
		else
			pg_watch_account_all(session);
	}
	/* Again, now that the watches count as switched: from here on a call queues a work. */
	if (pg_watch_copies(session, weak->root, weak->adopted))
		pg_stats_miss(session);
	pg_wish_start(weak);
	tell_owner(weak);
	if (weak->wish || weak->on_exec)
		drive(weak, false);
}

/* When a hardware event joins a software group, the kernel resets the states of its members. */
void pg_switch_correct(struct pg_event *weak)
{
	if (weak->switched)
		drive(weak, false);
}

static void impose_wish(struct pg_event *weak, bool enable)
{
	pg_wish_record(weak, enable);
	drive(weak, false);
	if (enable)
		drive(weak, true);
}

/* PERF_EVENT_IOC_MODIFY_ATTRIBUTES has disabled a breakpoint, and enabled it again if asked to. */
void pg_switch_follow_modify(struct pg_event *weak)
{
	u64 enabled, running;

	if (!xchg(&weak->modified, false) || !weak->switched)
		return;
	/* A sweep can come while the ioctl is under way. That holds the lock which a read takes. */
	perf_event_read_value(weak->root, &enabled, &running);
	impose_wish(weak, !weak->root->attr.disabled);
}

/*
 * The kernel has enabled or disabled all the events that the current task opened. The compiler may
 * have inlined that past the probes, so this is the only sure word of the profiler's wish.
 */
void pg_switch_own_events(bool enable)
{
	struct perf_event *root;

	mutex_lock(&current->perf_event_mutex);
	list_for_each_entry(root, &current->perf_event_list, owner_entry) {
		struct pg_session *session = pg_event_get_session(root);
		struct pg_event *weak;

		if (!session)
			continue;
		mutex_lock(&session->mutex);
		weak = pg_event_find_in(session, root->id);
		if (weak && weak->switched)
			impose_wish(weak, enable);
		mutex_unlock(&session->mutex);
		pg_session_put(session);
	}
	mutex_unlock(&current->perf_event_mutex);
}

/* When hotplug moves an uncore event to another CPU, the kernel enables it there, past the veto. */
void pg_switch_follow_move(struct pg_event *weak)
{
	int cpu = READ_ONCE(weak->root->cpu);

	lockdep_assert_held(&weak->session->mutex);
	if (cpu != weak->cpu && weak->switched) {
		pg_stats_miss(weak->session);
		drive(weak, false);
	}
	weak->cpu = cpu;
}

static bool is_restored(struct pg_event *weak)
{
	struct perf_event *copy;
	bool restored = true;

	mutex_lock(&weak->root->child_mutex);
	rcu_read_lock();
	for_each_copy(copy, weak->root) {
		if (pg_may_be_forking(copy) ||
		    (pg_is_disabled(copy) &&
		     pg_wish_should_run(weak, pg_task_find(pg_copy_task(copy)))))
			restored = false;
	}
	rcu_read_unlock();
	mutex_unlock(&weak->root->child_mutex);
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

/* Gives the event back in the state that its profiler wishes. */
void pg_switch_detach(struct pg_event *weak)
{
	pg_switch_follow_move(weak);
	WRITE_ONCE(weak->leaving, true);
	put_switcher(weak);
	wait_var_event(&weak->switchers, !atomic_read(&weak->switchers));
	if (!pg_event_is_closed(weak))
		restore(weak);
	WRITE_ONCE(weak->switched, false);
	pg_stats_add_switched(weak->session, -1);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which tasks are tallied, and their ledgers' lives: from an event's joining or a fork, to the task's end.
 * Runs in task context and in tracepoints. A watch's part is under pg_tasks_lock.
 */
#include <linux/pid_namespace.h>

#include "core/running.h"
#include "core/work.h"
#include "tally/enrol.h"
#include "tally/followers.h"
#include "tally/ledger.h"
#include "tally/scheduler.h"
#include "tally/unended.h"

#define FLAGS                                                                                 \
	(PERFGATE_TALLIES_PER_THREAD | PERFGATE_TALLIES_RECORDS | PERFGATE_TALLIES_NUMBERED | \
	 PERFGATE_TALLIES_WAKERS)

int pg_enrol_begin(struct pg_session *session, const struct perfgate_tallies *request)
{
	int err;

	if ((request->flags & ~FLAGS) || request->counters > PERFGATE_MAX_COUNTERS || request->pad)
		return -EINVAL;
	if (session->nr_events || session->tallies)
		return -EBUSY;
	err = pg_scheduler_listen(request->flags);
	if (err)
		return err;
	err = pg_store_create(session, request->flags, request->counters);
	if (err)
		pg_scheduler_ignore(request->flags);
	else
		set_bit(PG_UNUSUAL_TALLIES, &session->unusual);
	return err;
}

/* Call once the session has no watch. */
void pg_enrol_end(struct pg_session *session)
{
	if (!session->tallies)
		return;
	pg_scheduler_ignore(session->tallies->flags);
	synchronize_rcu();
	pg_store_empty(session->tallies);
}

/* Calls @visit for the watch of each task that has a copy, under RCU and pg_tasks_lock. */
static void visit_carriers(struct pg_event *weak, void (*visit)(struct pg_watch *watch))
{
	struct perf_event *copy;

	pg_lock_copies(weak->root);
	for_each_copy(copy, weak->root) {
		struct pg_watch *watch;
		struct pg_task *t;

		rcu_read_lock();
		raw_spin_lock_irq(&pg_tasks_lock);
		t = pg_task_find(pg_copy_task(copy));
		watch = t ? pg_watch_find(t, weak->session) : NULL;
		if (watch)
			visit(watch);
		raw_spin_unlock_irq(&pg_tasks_lock);
		rcu_read_unlock();
	}
	pg_unlock_copies(weak->root);
}

/* Only the task itself can read its names, and it has to before it makes another marker. */
static void enrol(struct pg_watch *watch)
{
	if (watch->tallied)
		return;
	watch->is_latecomer = true;
	if (!watch->session->tallies->began_ns)
		WRITE_ONCE(watch->session->tallies->began_ns, ktime_get_mono_fast_ns());
	WRITE_ONCE(watch->tallied, true);
	pg_work_defer_to(watch->task, PG_TODO_BOUNDARY | PG_TODO_TALLY);
	kick_process(watch->task->task);
}

/* Adoption gives a session no descriptor, and so no right of its own to read an event. */
static bool may_read(struct pg_event *weak)
{
	bool allowed;

	if (!weak->adopted || weak->session->may_profile_all)
		return true;
	rcu_read_lock();
	allowed = !weak->foreign &&
		  pg_cred_is_within(__task_cred(pg_target_of(weak->root)), weak->session->cred);
	rcu_read_unlock();
	return allowed;
}

/* The event has begun to obey the gate. */
void pg_enrol_join(struct pg_event *weak)
{
	if (!weak->session->tallies || !pg_is_task_bound(weak->root) || pg_is_passive(weak->root))
		return;
	if (!may_read(weak)) {
		pg_count(weak->session, untallied_events);
		return;
	}
	if (!is_sampling_event(weak->root))
		pg_readings_number(weak);
	visit_carriers(weak, enrol);
}

static void read_counters(struct pg_watch *watch)
{
	struct pg_ledger *ledger = watch->ledger;

	if (!ledger)
		return;
	raw_spin_lock(&ledger->lock);
	pg_ledger_read_counters(ledger);
	raw_spin_unlock(&ledger->lock);
}

void pg_enrol_leave(struct pg_event *weak)
{
	if (!weak->counter)
		return;
	visit_carriers(weak, read_counters);
	pg_readings_unnumber(weak);
}

/* For a new task, once it has its watches. */
void pg_enrol_fork(struct pg_task *t, struct pg_task *maker)
{
	struct pg_watch *watch, *from;

	hlist_for_each_entry(watch, &t->watches, in_task) {
		from = watch->session->tallies ? pg_watch_find(maker, watch->session) : NULL;
		if (from && from->tallied && (watch->why & PG_CARRIES)) {
			WRITE_ONCE(watch->tallied, true);
			pg_work_defer_to(t, PG_TODO_TALLY);
		}
	}
}

static void start(struct pg_ledger *ledger, struct pg_watch *watch)
{
	size_t kept = offsetof(struct pg_ledger, watch);

	raw_spin_lock(&ledger->lock);
	memset((char *)ledger + kept, 0, pg_ledger_size(ledger->tallies) - kept);
	ledger->watch = watch;
	ledger->tid = task_pid_nr_ns(current, ns_of_pid(watch->session->creator));
	ledger->pid = task_tgid_vnr(current);
	ledger->stale = true;
	ledger->newcomers = watch->is_latecomer ? PG_LEVEL_PARTIAL : PG_LEVEL_INHERITED;
	pg_ledger_reset(ledger);
	pg_followers_arrive(ledger);
	raw_spin_unlock(&ledger->lock);
	/* Pairs with pg_ledger_of(). */
	smp_store_release(&watch->ledger, ledger);
}

/* For the current task, under tallies->mutex. */
bool pg_enrol_give_ledger(struct pg_session *session, struct pg_task *t)
{
	struct pg_ledger *ledger = pg_store_take_ledger(session->tallies);
	struct pg_watch *watch;

	if (!ledger)
		return false;
	rcu_read_lock();
	raw_spin_lock_irq(&pg_tasks_lock);
	watch = pg_watch_find(t, session);
	if (watch)
		start(ledger, watch);
	else
		pg_store_give_back(ledger);
	raw_spin_unlock_irq(&pg_tasks_lock);
	rcu_read_unlock();
	return true;
}

/* perf is about to end the current task's events: it is exiting, or starting a setuid program. */
void pg_enrol_last_reading(void)
{
	struct pg_task *t = pg_scheduler_is_heard() ? pg_task_find(current) : NULL;
	struct pg_watch *watch;
	unsigned long flags;

	if (!t)
		return;
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_ledger *ledger = pg_ledger_of(watch);

		if (!ledger)
			continue;
		raw_spin_lock_irqsave(&ledger->lock, flags);
		pg_ledger_read_counters(ledger);
		ledger->counts = false;
		ledger->had_last_reading = true;
		raw_spin_unlock_irqrestore(&ledger->lock, flags);
	}
}

/* Older kernels end a task's events later. If they are gone already, the probe on that did not fire. */
static void read_before_exit(struct pg_ledger *ledger)
{
	bool has_events = false;
	int i;

	for (i = 0; i < PG_NR_CTXS; i++)
		has_events |= pg_task_ctx(current, i) != NULL;
	if (has_events)
		pg_ledger_read_counters(ledger);
	else if (ledger->tallies->room)
		pg_count(ledger->watch->session, missed);
}

/* Its calls end with it, as unfinished. Returns what it has to do. */
unsigned long pg_enrol_exit(struct pg_watch *watch)
{
	struct pg_ledger *ledger = watch->ledger;
	unsigned long todo;
	u64 now;

	lockdep_assert_held(&pg_tasks_lock);
	if (!ledger)
		return 0;
	raw_spin_lock(&ledger->lock);
	if (!ledger->had_last_reading)
		read_before_exit(ledger);
	now = ktime_get_mono_fast_ns();
	while (ledger->depth)
		pg_ledger_pop(ledger, false, now);
	pg_ledger_bracket(ledger, false, false, now);
	todo = ledger->leads ? PG_TODO_TALLY_FOLLOWERS : 0;
	WRITE_ONCE(ledger->leads, false);
	ledger->exited = true;
	strscpy_pad(ledger->comm, current->comm, sizeof(ledger->comm));
	raw_spin_unlock(&ledger->lock);
	if (!atomic_read(&current->signal->live) && pg_unended_exist(ledger->tallies))
		todo |= PG_TODO_SETTLE_SPANS;
	return todo;
}

/* Call before the task is freed. */
void pg_enrol_free(struct pg_watch *watch)
{
	struct pg_ledger *ledger = watch->ledger;

	lockdep_assert_held(&pg_tasks_lock);
	if (!ledger)
		return;
	raw_spin_lock(&ledger->lock);
	ledger->watch = NULL;
	raw_spin_unlock(&ledger->lock);
	WRITE_ONCE(watch->ledger, NULL);
	if (!(ledger->tallies->flags & PERFGATE_TALLIES_PER_THREAD))
		pg_store_give_back(ledger);
}

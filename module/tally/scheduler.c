// SPDX-License-Identifier: GPL-2.0-only
/*
 * What context switches and wakeups mean for a ledger: its thread waits, and a follower catches up.
 * The tracepoints are in place only while some session has tallies. They run under a run queue's lock.
 */
#include "compat/rcu.h"
#include "compat/tracepoints.h"
#include "core/traced.h"
#include "tally/followers.h"
#include "tally/ledger.h"
#include "tally/scheduler.h"
#include "tally/wakers.h"

/* A wakeup takes a moment even with a free CPU, and that is part of the wait that it ends. */
#define USUAL_WAKEUP_NS (100 * NSEC_PER_USEC)

unsigned int pg_scheduler_listeners;
static DEFINE_MUTEX(listeners_mutex);

/* Nothing tells a thread that its counters have been enabled since it last read them. */
static bool is_enabled(struct pg_ledger *ledger)
{
	struct pg_session *session = ledger->watch->session;

	if (!ledger->counts && READ_ONCE(session->enabled_ns) && !READ_ONCE(session->disabled_ns) &&
	    !ledger->had_last_reading)
		pg_ledger_read_counters(ledger);
	return pg_ledger_is_enabled(ledger);
}

/* Only a thread's own time divides into running and waiting: an idle follower is not in any call. */
static struct pg_row *row_of_own_time(struct pg_ledger *ledger)
{
	struct pg_ledger_level *level = &ledger->levels[ledger->depth];
	bool open;

	if (ledger->exited || level->row->node != ledger->node)
		return NULL;
	ledger->left_unseen = !is_enabled(ledger);
	if (ledger->left_unseen)
		return NULL;
	/* This wait will be over before the calls that have just begun start. */
	if (ledger->starting && ledger->fresh <= ledger->depth) {
		level = ledger->fresh > 1 ? &ledger->levels[ledger->fresh - 1] : NULL;
		return level && level->kind != PG_LEVEL_INHERITED && level->measured ? level->row :
										       NULL;
	}
	open = pg_ledger_is_open(ledger);
	if (level->kind == PG_LEVEL_INHERITED)
		return !ledger->depth && open ? level->row : NULL;
	if (open && !level->measured)
		pg_ledger_mark_measured(ledger);
	return level->measured ? level->row : NULL;
}

/* A wait outside any call is timed only for the sake of the threads that it holds up. */
static void leave_cpu(struct pg_ledger *ledger, bool blocks, u64 now)
{
	struct pg_wakers *wakers = pg_ledger_wakers(ledger);
	struct pg_row *row = row_of_own_time(ledger);

	pg_followers_depart(ledger);
	if (!row && !wakers && !ledger->left_unseen)
		return;
	ledger->blocked = blocks;
	ledger->left_ns = now ?: ktime_get_mono_fast_ns();
	WRITE_ONCE(ledger->woken_ns, 0);
	if (row) {
		ledger->waited_in = row->node;
		WRITE_ONCE(ledger->waiting, row);
	}
	if (wakers) {
		wakers->cpu = smp_processor_id();
		/* Pairs with note_waker(). */
		smp_store_release(&wakers->away, true);
	}
}

/* Divides the present wait, up to @now. */
void pg_scheduler_split_wait(struct pg_ledger *ledger, u64 now, u64 *parts)
{
	u64 length = max_t(s64, now - ledger->left_ns, 0), woken = READ_ONCE(ledger->woken_ns);
	u64 queued = woken && now > woken + USUAL_WAKEUP_NS ? min(now - woken, length) : 0;

	parts[PERFGATE_WAIT_PREEMPTED] = ledger->blocked ? queued : length;
	parts[PERFGATE_WAIT_BLOCKED] = length - parts[PERFGATE_WAIT_PREEMPTED];
}

static void get_cpu_back(struct pg_ledger *ledger, u64 now)
{
	struct pg_wakers *wakers = pg_ledger_wakers(ledger);
	bool has_wakers = wakers && wakers->away;
	u64 parts[PERFGATE_NR_WAITS] = {};
	bool shown = ledger->waiting && pg_ledger_is_open(ledger);
	int kind;

	if (ledger->waiting || has_wakers) {
		now = now ?: ktime_get_mono_fast_ns();
		pg_scheduler_split_wait(ledger, now, parts);
	}
	if (unlikely(ledger->left_unseen)) {
		if (!READ_ONCE(ledger->watch->session->disabled_ns) ||
		    pg_ledger_is_away_unseen(ledger))
			ledger->unseen_until_ns = now ?: ktime_get_mono_fast_ns();
		ledger->left_unseen = false;
	}
	if (has_wakers)
		pg_wakers_end_wait(ledger, parts, now);
	for (kind = 0; kind < PERFGATE_NR_WAITS; kind++) {
		if (ledger->waiting)
			ledger->waiting->sums.wait_ns[kind] += parts[kind];
		ledger->waited_ns[kind] = shown ? parts[kind] : 0;
	}
	WRITE_ONCE(ledger->waiting, NULL);
	pg_followers_arrive(ledger);
	if (!ledger->leads && !ledger->exited)
		pg_followers_catch_up(ledger, false);
}

/* @now is 0 if the clock has not been read. */
static __always_inline void tell(struct task_struct *task, bool leaves, bool blocks, u64 now)
{
	struct pg_task *t = pg_task_find(task);
	struct pg_watch *watch;

	if (!t)
		return;
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_ledger *ledger = pg_ledger_of(watch);

		if (!ledger)
			continue;
		raw_spin_lock(&ledger->lock);
		if (leaves)
			leave_cpu(ledger, blocks, now);
		else
			get_cpu_back(ledger, now);
		raw_spin_unlock(&ledger->lock);
	}
}

/* This comes before perf's own part: the events of @prev still run, and those of @next do not yet. */
static void on_switch(PG_SWITCH_PARAMETERS)
{
	/* Pairs with pg_wakers_listen(). */
	u64 now = smp_load_acquire(&pg_wakers_listeners) ? ktime_get_mono_fast_ns() : 0;

	pg_probe_enter();
	if (now)
		pg_wakers_switch(prev, next, now);
	tell(prev, true, pg_switch_blocks(), now);
	tell(next, false, false, now);
	pg_probe_leave();
}

static void on_wakeup(void *data, struct task_struct *task)
{
	struct pg_watch *watch;
	struct pg_task *t;

	pg_probe_enter();
	t = pg_task_find(task);
	if (!t)
		goto leave;
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_ledger *ledger = pg_ledger_of(watch);
		struct pg_wakers *wakers = ledger ? pg_ledger_wakers(ledger) : NULL;

		if (wakers ? READ_ONCE(wakers->away) : ledger && READ_ONCE(ledger->waiting))
			WRITE_ONCE(ledger->woken_ns, ktime_get_mono_fast_ns());
		if (wakers)
			wakers->cpu = task_cpu(task);
	}
leave:
	pg_probe_leave();
}

static struct pg_traced traced[] = {
	{ "sched_switch", on_switch },
	{ "sched_wakeup", on_wakeup },
};

static void ignore(void)
{
	WRITE_ONCE(pg_scheduler_listeners, pg_scheduler_listeners - 1);
	if (!pg_scheduler_listeners)
		pg_untrace(traced, ARRAY_SIZE(traced));
}

int pg_scheduler_listen(u32 flags)
{
	int err;

	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_sched_wakeup(on_wakeup);
	mutex_lock(&listeners_mutex);
	err = pg_scheduler_listeners ? 0 : pg_trace(traced, ARRAY_SIZE(traced));
	WRITE_ONCE(pg_scheduler_listeners, pg_scheduler_listeners + !err);
	if (!err && (flags & PERFGATE_TALLIES_WAKERS)) {
		err = pg_wakers_listen();
		if (err)
			ignore();
	}
	mutex_unlock(&listeners_mutex);
	return err;
}

void pg_scheduler_ignore(u32 flags)
{
	mutex_lock(&listeners_mutex);
	if (flags & PERFGATE_TALLIES_WAKERS)
		pg_wakers_ignore();
	ignore();
	mutex_unlock(&listeners_mutex);
}

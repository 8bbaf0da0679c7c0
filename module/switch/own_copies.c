// SPDX-License-Identifier: GPL-2.0-only
/*
 * A task enables and disables its own copies, to match its gates. It never touches another's, which
 * can be freed at any time. Runs in the task's work, with its perf contexts pinned.
 */
#include "compat/compiler.h"
#include "compat/rcu.h"
#include "gate/open_time.h"
#include "switch/own_copies.h"
#include "switch/user_enable.h"

#define BATCH 16

struct pending {
	struct perf_event *copy;
	struct pg_event *weak;
	bool run;
};

/* One look at a session's gate serves all its events. Whoever moves it later has them switched again. */
struct verdict {
	struct pg_session *session;
	bool allows;
};

/* pg_copy_should_run(), for one event after another in a single RCU section. */
static __always_inline bool should_run(struct pg_event *weak, struct pg_task *t,
				       struct verdict *verdict)
{
	if (!pg_is_user_enabled(weak, t))
		return false;
	if (verdict->session != weak->session)
		*verdict = (struct verdict){ weak->session, pg_session_allows(weak->session, t) };
	return verdict->allows || READ_ONCE(weak->leaving);
}

static bool is_wrong(struct perf_event *copy, bool run)
{
	return run ? pg_is_disabled(copy) : pg_is_enabled(copy);
}

/* The task becomes a switcher of each event that it finds. */
static int find_wrong(struct pg_task *t, struct perf_event_context *ctx, struct pending *batch)
{
	struct verdict verdict = {};
	struct perf_event *copy;
	int count = 0;

	rcu_read_lock();
	pg_for_each_in_ctx(copy, ctx) {
		struct pg_event *weak = pg_event_find(copy);
		bool run;

		if (!weak || !pg_may_be_switched(weak))
			continue;
		run = should_run(weak, t, &verdict);
		if (!is_wrong(copy, run) || !pg_switcher_get(weak))
			continue;
		batch[count++] = (struct pending){ copy, weak, run };
		if (count == BATCH)
			break;
	}
	rcu_read_unlock();
	return count;
}

/* A profiler that enabled or disabled an event meanwhile found the copy as it was, and left it alone. */
static bool reconsider(struct pg_task *t, struct pending *batch, struct pending *end)
{
	struct verdict verdict = {};
	bool changed = false;

	pg_rcu_enter();
	for (; batch < end; batch++) {
		if (unlikely(should_run(batch->weak, t, &verdict) != batch->run)) {
			batch->run = !batch->run;
			changed = true;
		}
	}
	pg_rcu_leave();
	return changed;
}

static void switch_batch(struct pg_task *t, struct pending *batch, int count)
{
	struct pending *pending, *end = batch + count;
	struct pg_event *timed = NULL;
	u64 start = local_clock();

	t->switching = true;
	do {
		for (pending = batch; pending < end; pending++) {
			if (pending->weak->clock)
				timed = pending->weak;
			if (pending->run)
				perf_event_enable(pending->copy);
			else
				perf_event_disable(pending->copy);
		}
	} while (reconsider(t, batch, end));
	t->switching = false;
	if (timed)
		pg_count_switch_time(timed->session, start);
	for (pending = batch; pending < end; pending++)
		pg_switcher_put(pending->weak);
}

/* An ioctl holds the root's child_mutex across all copies, or for a lone root its context's mutex. */
static void wait_for_ioctls(struct perf_event_context *ctx)
{
	struct perf_event *copy;

	pg_ctx_lock(ctx);
	pg_for_each_in_ctx(copy, ctx) {
		if (pg_event_is_weak(copy)) {
			pg_lock_copies(pg_root_of(copy));
			pg_unlock_copies(pg_root_of(copy));
		}
	}
	pg_ctx_unlock(ctx);
}

static void match_ctx(struct pg_task *t, struct perf_event_context *ctx)
{
	/* Bounded, since an event whose buffer is full disables itself as fast as it is enabled. */
	int passes = pg_ctx_nr_events(ctx) / BATCH + 2;
	struct pending batch[BATCH] __uninitialized;
	int count;

	do {
		count = find_wrong(t, ctx, batch);
		if (count)
			switch_batch(t, batch, count);
	} while (count == BATCH && --passes);
}

void pg_own_copies_match(struct pg_task *t, unsigned long todo)
{
	struct perf_event_context *ctx;
	struct pg_watch *watch;
	int i;

	might_sleep();
	pg_rcu_enter();
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		if (pg_watch_is_switched(watch)) {
			pg_open_time_update(watch);
			pg_open_time_update_awake(watch);
		}
	}
	pg_rcu_leave();

	for (i = 0; i < PG_NR_CTXS; i++) {
		ctx = pg_ctx_pin(i);
		if (!ctx)
			continue;
		if (todo & PG_TODO_RECHECK)
			wait_for_ioctls(ctx);
		if (todo & PG_TODO_EXECED)
			pg_user_enable_after_exec(t, ctx);
		match_ctx(t, ctx);
		pg_ctx_unpin(ctx);
	}
}

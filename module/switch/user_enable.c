// SPDX-License-Identifier: GPL-2.0-only
/*
 * A switched copy runs when its profiler has it enabled and its gate is open. The copy's own state no
 * longer says which the profiler chose, so this keeps that, and vetoes an enable or a disable that would
 * break the rule. Runs in probes, under RCU. The perf core's locks put one event's ioctls in order.
 */
#include "core/review_queue.h"
#include "core/stamp.h"
#include "gate/watching.h"
#include "switch/needed.h"
#include "switch/user_enable.h"

/* A veto gives the perf core this event to work on instead. */
static struct pg_dead_event decoy;

/* Takes the present state of the copies for the profiler's choice, and lets vetoes and works begin. */
void pg_user_enable_start(struct pg_event *weak)
{
	struct perf_event *root = weak->root;
	/* A refresh that has passed its probe has yet to enable the event, and locks no copies. */
	struct perf_event_context *ctx = pg_lock_ioctls(root);
	struct perf_event *copy;

	pg_lock_copies(root);
	pg_read_enablement(root, &weak->user_enabled, &weak->on_exec);
	weak->limited = pg_overflows_left(root);
	weak->disable_stamp = pg_stamp();
	weak->leaving = false;

	rcu_read_lock();
	for_each_copy(copy, root) {
		struct pg_task *t = pg_task_find(pg_copy_task(copy));

		if (t && !weak->user_enabled && pg_is_enabled(copy)) {
			WRITE_ONCE(t->exec_stamp, pg_stamp());
			weak->on_exec = true;
		}
	}
	rcu_read_unlock();

	/* Pair with is_switched() and pg_may_be_switched(): whoever sees these sees the above. */
	smp_store_release(&weak->switched, true);
	atomic_set_release(&weak->switchers, 1);
	pg_unlock_copies(root);
	pg_unlock_ioctls(ctx);
}

/* From now on the gate does not count. Returns once no task is switching a copy of its own. */
void pg_user_enable_leave(struct pg_event *weak)
{
	WRITE_ONCE(weak->leaving, true);
	pg_switcher_put(weak);
	wait_var_event(&weak->switchers, !atomic_read(&weak->switchers));
}

void pg_user_enable_stop(struct pg_event *weak)
{
	WRITE_ONCE(weak->switched, false);
}

void pg_user_enable_record(struct pg_event *weak, bool enable)
{
	if (enable) {
		WRITE_ONCE(weak->limited, pg_overflows_left(weak->root) > 0);
	} else {
		WRITE_ONCE(weak->disable_stamp, pg_stamp());
		WRITE_ONCE(weak->on_exec, pg_attr(weak->root)->enable_on_exec);
	}
	WRITE_ONCE(weak->user_enabled, enable);
	WRITE_ONCE(weak->attr_decides, false);
}

static bool is_switched(struct pg_event *weak)
{
	/* Pairs with pg_user_enable_start(). */
	return smp_load_acquire(&weak->switched);
}

/* Call when the event is no longer filtered. Returns whether a refresh has left its enable to the caller. */
bool pg_user_enable_take_held(struct pg_event *weak)
{
	struct perf_event_context *ctx;
	bool held;

	/* Pairs with hold_refresh(): this sees the enable, or that sees the new mode. */
	smp_mb();
	if (!READ_ONCE(weak->enable_held))
		return false;
	ctx = pg_lock_ioctls(weak->root);
	held = weak->enable_held;
	WRITE_ONCE(weak->enable_held, false);
	if (held)
		pg_user_enable_record(weak, true);
	pg_unlock_ioctls(ctx);
	return held;
}

/*
 * A filtered event that a refresh enabled would spend its overflows on samples that are dropped. So the
 * enable waits for the change of mode, which comes before the ioctl returns. Returns whether it does.
 */
static bool hold_refresh(struct pg_event *weak)
{
	struct perf_event *root = weak->root;

	if (READ_ONCE(weak->mode) != PG_MODE_FILTER || pg_overflows_left(root) <= 0 ||
	    !pg_is_task_bound(root) || !pg_is_disabled(root) || !pg_review_queue_add(weak))
		return false;
	WRITE_ONCE(weak->enable_held, true);
	/* Pairs with pg_user_enable_take_held(). */
	smp_mb();
	WRITE_ONCE(weak->enable_held, READ_ONCE(weak->mode) == PG_MODE_FILTER);
	return weak->enable_held;
}

static void note_use(struct pg_event *weak, struct pg_task *t)
{
	struct pg_watch *watch = t ? pg_watch_find(t, weak->session) : NULL;

	if (watch)
		pg_watch_start(watch);
	pg_event_mark_used(weak);
}

static void note_time(struct pg_session *session, bool enable)
{
	u64 now = ktime_get_mono_fast_ns();

	WRITE_ONCE(session->disabled_ns, enable ? 0 : now);
	if (enable)
		WRITE_ONCE(session->enabled_ns, now);
}

/*
 * The perf core is about to enable or disable @copy, for a profiler's ioctl or the module's own.
 * It goes through the root first and then the other copies. Returns the event that it should use.
 */
struct perf_event *pg_user_enable_intercept(struct perf_event *copy, bool enable)
{
	struct pg_event *weak = pg_event_find(copy);
	struct pg_task *t;
	bool own;

	if (!weak)
		return copy;

	own = READ_ONCE(weak->driver) == current;
	t = pg_task_find(pg_copy_task(copy));
	if (!own && enable)
		note_use(weak, t);
	if (!own && copy == weak->root) {
		if (READ_ONCE(weak->session->tallies))
			note_time(weak->session, enable);
		WRITE_ONCE(weak->enable_held, false);
		if (enable && hold_refresh(weak))
			return &decoy.event;
		if (enable && pg_has_outgrown_mode(weak))
			pg_review_queue_add(weak);
	}
	if (!is_switched(weak))
		return copy;
	if (!own && copy == weak->root)
		pg_user_enable_record(weak, enable);
	if (!own && !enable)
		return copy;
	/* The CPU can go between drive()'s test and its ioctl, which now keeps hotplug out. */
	if (own && enable && pg_is_unplugged(copy))
		return &decoy.event;

	/*
	 * The gate can move between this verdict and the act. Then the task's work sees the note,
	 * waits until the ioctl is over, and looks again.
	 */
	if (t)
		pg_work_note(t, PG_TODO_RECHECK);
	if (pg_copy_should_run(weak, t) == enable)
		return copy;
	if (!own)
		pg_clear_error(copy);
	return &decoy.event;
}

/* A breakpoint has been disabled, perhaps unseen, so that its attributes can be changed. */
void pg_user_enable_modifying(struct perf_event *copy)
{
	struct pg_event *weak = pg_event_find(copy);

	if (!weak || copy != weak->root || !is_switched(weak))
		return;
	pg_user_enable_record(weak, false);
	WRITE_ONCE(weak->attr_decides, true);
	WRITE_ONCE(weak->modified, true);
	pg_review_queue_add(weak);
}

/* Whether that has happened since this was last asked. */
bool pg_user_enable_was_modified(struct pg_event *weak)
{
	return xchg(&weak->modified, false) && weak->switched;
}

/* The enable that follows may go unseen too. That ioctl may be under way, and a later one has the last word. */
void pg_user_enable_follow_attr(struct pg_event *weak)
{
	struct perf_event_context *ctx = pg_lock_ioctls(weak->root);

	if (READ_ONCE(weak->attr_decides)) {
		WRITE_ONCE(weak->limited, pg_overflows_left(weak->root) > 0);
		WRITE_ONCE(weak->user_enabled, !pg_attr(weak->root)->disabled);
	}
	pg_unlock_ioctls(ctx);
}

static unsigned long exec_copy(struct pg_task *t, struct perf_event *copy,
			       struct perf_event_context *ctx)
{
	struct pg_event *weak = pg_event_find(copy);

	if (weak) {
		pg_event_mark_used(weak);
		WRITE_ONCE(weak->session->disabled_ns, 0);
	}
	if (!weak || !is_switched(weak))
		return PG_TODO_RECHECK | PG_TODO_EXECED;
	WRITE_ONCE(weak->on_exec, true);
	WRITE_ONCE(t->exec_stamp, pg_stamp());
	/* Pairs with pg_switcher_put(): this sees the event leaving, or its last enable sees the exec. */
	smp_mb();
	if (!pg_gate_allows(weak, t))
		pg_cancel_enable_on_exec(copy, ctx);
	return PG_TODO_MATCH;
}

/* The perf core is about to act on enable_on_exec. Preemption is off, so no context is swapped. */
unsigned long pg_user_enable_exec(struct pg_task *t)
{
	struct perf_event_context *ctx;
	struct perf_event *copy;
	unsigned long todo = 0;
	int i;

	for (i = 0; i < PG_NR_CTXS; i++) {
		ctx = pg_task_ctx(current, i);
		if (!ctx)
			continue;
		pg_for_each_in_ctx(copy, ctx) {
			if (pg_attr(copy)->enable_on_exec)
				todo |= exec_copy(t, copy, ctx);
		}
	}
	return todo;
}

/* An event that was attached in the middle of the exec is still waiting for it. */
void pg_user_enable_after_exec(struct pg_task *t, struct perf_event_context *ctx)
{
	struct perf_event *copy;

	rcu_read_lock();
	pg_for_each_in_ctx(copy, ctx) {
		struct pg_event *weak = pg_event_find(copy);

		if (weak && is_switched(weak) && READ_ONCE(weak->on_exec))
			WRITE_ONCE(t->exec_stamp, pg_stamp());
	}
	rcu_read_unlock();
}

void __init pg_user_enable_init(void)
{
	pg_dead_event_init(&decoy);
}

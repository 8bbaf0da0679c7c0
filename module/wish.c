// SPDX-License-Identifier: GPL-2.0-only
/*
 * A switched copy runs when its profiler wishes it and its gate is open. This keeps the wish, and
 * vetoes an enable or a disable that would break that rule.
 * Runs in probes, under RCU. The perf core's own locks put the wishes of one event in order.
 */
#include "compat/perf.h"
#include "wish.h"
#include "work.h"

static atomic64_t stamps;

/* A veto gives the perf core this event to work on instead. */
static struct pg_dead_event decoy;

/* A number above all earlier ones, even those that an earlier load of the module left behind. */
u64 pg_wish_stamp(void)
{
	return atomic64_inc_return(&stamps);
}

/* Takes the present state of the copies as the wish, and lets vetoes and works begin. */
void pg_wish_start(struct pg_event *weak)
{
	struct perf_event *root = weak->root;
	struct perf_event *copy;

	mutex_lock(&root->child_mutex);
	pg_read_enablement(root, &weak->wish, &weak->on_exec);
	weak->limited = atomic_read(&root->event_limit);
	weak->disable_stamp = pg_wish_stamp();
	weak->leaving = false;

	rcu_read_lock();
	for_each_copy(copy, root) {
		struct pg_task *t = pg_task_find(pg_copy_task(copy));

		if (t && !weak->wish && pg_is_enabled(copy)) {
			WRITE_ONCE(t->exec_stamp, pg_wish_stamp());
			weak->on_exec = true;
		}
	}
	rcu_read_unlock();

	/* Whoever sees the event switched sees its wish. */
	smp_store_release(&weak->switched, true);
	atomic_set_release(&weak->switchers, 1);
	mutex_unlock(&root->child_mutex);
}

void pg_wish_record(struct pg_event *weak, bool enable)
{
	if (enable) {
		WRITE_ONCE(weak->limited, atomic_read(&weak->root->event_limit) > 0);
	} else {
		WRITE_ONCE(weak->disable_stamp, pg_wish_stamp());
		WRITE_ONCE(weak->on_exec, weak->root->attr.enable_on_exec);
	}
	WRITE_ONCE(weak->wish, enable);
}

static bool is_switched(struct pg_event *weak)
{
	/* Pairs with pg_wish_start(). */
	return smp_load_acquire(&weak->switched);
}

static void note_use(struct pg_event *weak, struct perf_event *copy, struct pg_task *t)
{
	struct pg_watch *watch = t ? pg_watch_find(t, weak->session) : NULL;

	if (watch)
		WRITE_ONCE(watch->dormant, false);
	WRITE_ONCE(weak->used, true);
	if (copy == weak->root && pg_event_has_outgrown_mode(weak))
		pg_event_touch(weak);
}

/*
 * The perf core is about to enable or disable @copy, for a profiler's ioctl or the module's own.
 * It goes through the root first and then the other copies. Returns the event that it should use.
 */
struct perf_event *pg_wish_intercept(struct perf_event *copy, bool enable)
{
	struct pg_event *weak = pg_event_find(copy);
	struct pg_task *t;
	bool own;

	if (!weak)
		return copy;

	own = READ_ONCE(weak->driver) == current;
	t = pg_task_find(pg_copy_task(copy));
	if (!own && enable)
		note_use(weak, copy, t);
	if (!is_switched(weak))
		return copy;
	if (!own && copy == weak->root)
		pg_wish_record(weak, enable);
	if (!own && !enable)
		return copy;
	/* The CPU can go between the driver's look and its ioctl, which now keeps hotplug out. */
	if (own && enable && pg_is_unplugged(copy))
		return &decoy.event;

	/*
	 * The gate can move between this verdict and the act. Then the task's work sees the note,
	 * waits until the ioctl is over, and looks again.
	 */
	if (t)
		pg_work_note(t, PG_TODO_RECHECK);
	return pg_wish_should_run(weak, t) == enable ? copy : &decoy.event;
}

/* A breakpoint has been disabled, perhaps unseen, so that its attributes can be changed. */
void pg_wish_modifying(struct perf_event *copy)
{
	struct pg_event *weak = pg_event_find(copy);

	if (!weak || copy != weak->root || !is_switched(weak))
		return;
	pg_wish_record(weak, false);
	WRITE_ONCE(weak->modified, true);
	pg_event_touch(weak);
}

static unsigned long exec_copy(struct pg_task *t, struct perf_event *copy,
			       struct perf_event_context *ctx)
{
	struct pg_event *weak = pg_event_find(copy);

	if (weak)
		WRITE_ONCE(weak->used, true);
	if (!weak || !is_switched(weak))
		return PG_TODO_RECHECK | PG_TODO_EXECED;
	WRITE_ONCE(weak->on_exec, true);
	WRITE_ONCE(t->exec_stamp, pg_wish_stamp());
	/* Either this sees that the event is leaving, or the last enable sees the wish. */
	smp_mb();
	if (!pg_wish_gate_allows(weak, t))
		pg_cancel_enable_on_exec(copy, ctx);
	return PG_TODO_MATCH;
}

/* The perf core is about to act on enable_on_exec. Preemption is off, so no context is swapped. */
unsigned long pg_wish_exec(struct pg_task *t)
{
	struct perf_event_context *ctx;
	struct perf_event *copy;
	unsigned long todo = 0;
	int i;

	for (i = 0; i < PG_NR_CONTEXTS; i++) {
		ctx = pg_task_context(current, i);
		if (!ctx)
			continue;
		list_for_each_entry_rcu(copy, &ctx->event_list, event_entry) {
			if (copy->attr.enable_on_exec)
				todo |= exec_copy(t, copy, ctx);
		}
	}
	return todo;
}

/* An event that was attached in the middle of the exec is still waiting for it. */
void pg_wish_after_exec(struct pg_task *t, struct perf_event_context *ctx)
{
	struct perf_event *copy;

	rcu_read_lock();
	list_for_each_entry_rcu(copy, &ctx->event_list, event_entry) {
		struct pg_event *weak = pg_event_find(copy);

		if (weak && is_switched(weak) && READ_ONCE(weak->on_exec))
			WRITE_ONCE(t->exec_stamp, pg_wish_stamp());
	}
	rcu_read_unlock();
}

void __init pg_wish_init(void)
{
	atomic64_set(&stamps, ktime_get_ns());
	pg_dead_event_init(&decoy);
}

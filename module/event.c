// SPDX-License-Identifier: GPL-2.0-only
/*
 * One weak event: its place in the table and in its session, and how it is gated.
 * Changed in task context under session->mutex. Found under RCU, from probes and in NMI.
 */
#include <linux/file.h>
#include <linux/slab.h>

#include "compat/arch.h"
#include "compat/perf.h"
#include "context.h"
#include "event.h"
#include "filter.h"
#include "pmu.h"
#include "quota.h"
#include "report.h"
#include "switch.h"
#include "trigger.h"
#include "watch.h"
#include "work.h"

/* By the root's id. Not an rhashtable: its lookup spins if it has interrupted a rehash. */
struct hlist_head pg_events[PG_EVENT_BUCKETS];
static DEFINE_SPINLOCK(table_lock);

static const struct file_operations *perf_fops;

bool pg_event_is_weak(struct perf_event *copy)
{
	bool weak;

	rcu_read_lock();
	weak = pg_event_find(copy);
	rcu_read_unlock();
	return weak;
}

/* The event's own weak event, if that is in this session. The mutex keeps it there. */
struct pg_event *pg_event_find_in(struct pg_session *session, u64 id)
{
	struct pg_event *weak;

	lockdep_assert_held(&session->mutex);
	rcu_read_lock();
	weak = pg_event_by_id(id);
	if (weak && weak->session != session)
		weak = NULL;
	rcu_read_unlock();
	return weak;
}

static int publish(struct pg_event *weak)
{
	int err = -EBUSY;

	spin_lock(&table_lock);
	if (!pg_event_is_weak(weak->root)) {
		hlist_add_head_rcu(&weak->in_table, &pg_events[weak->id % PG_EVENT_BUCKETS]);
		err = 0;
	}
	spin_unlock(&table_lock);
	return err;
}

/* Fails with EBUSY if the event is in some session already. */
struct pg_event *pg_event_create(struct pg_session *session, struct file *file, u32 role,
				 bool adopted)
{
	struct pg_event *weak;
	int err;

	lockdep_assert_held(&session->mutex);
	err = pg_quota_add_event(session->quota);
	if (err)
		return ERR_PTR(err);
	weak = kzalloc(sizeof(*weak), GFP_KERNEL_ACCOUNT);
	if (!weak) {
		err = -ENOMEM;
		goto fail;
	}
	weak->session = session;
	weak->root = file->private_data;
	weak->id = weak->root->id;
	weak->role = role;
	weak->adopted = adopted;
	weak->clock = pg_is_clock(weak->root);
	weak->entry = pg_context_entry_of(weak->root);
	weak->cpu = READ_ONCE(weak->root->cpu);
	weak->file = file;
	weak->leader = weak;
	weak->cgroup = pg_event_cgroup(weak->root);
	weak->used = !adopted;
	weak->birth = jiffies;
	weak->calls_at_birth = pg_stats_calls(session);
	INIT_LIST_HEAD(&weak->in_group);
	refcount_set(&weak->refs, 1);
	WRITE_ONCE(perf_fops, file->f_op);

	err = publish(weak);
	if (err)
		goto fail;
	get_file(file);
	pg_session_get(session);
	list_add_tail(&weak->in_session, &session->events);
	session->nr_events++;
	if (role != PERFGATE_ROLE_WEAK)
		pg_trigger_count(1);
	return weak;
fail:
	kfree(weak);
	pg_quota_remove_event(session->quota);
	return ERR_PTR(err);
}

static void free_event(struct rcu_head *head)
{
	kfree(container_of(head, struct pg_event, rcu));
}

void pg_event_put(struct pg_event *weak)
{
	if (refcount_dec_and_test(&weak->refs)) {
		pg_session_put(weak->session);
		call_rcu(&weak->rcu, free_event);
	}
}

/* Makes it an ordinary event again, or lets it die if nobody else holds it. */
void pg_event_destroy(struct pg_event *weak)
{
	struct pg_session *session = weak->session;
	struct file *file = weak->file;

	pg_report_add_event(&session->stats.totals, weak);
	pg_event_set_mode(weak, PG_MODE_NONE);
	spin_lock(&table_lock);
	hlist_del_rcu(&weak->in_table);
	spin_unlock(&table_lock);
	pg_context_unlink(weak);
	list_del(&weak->in_session);
	list_del(&weak->in_group);
	session->nr_events--;
	if (weak->role != PERFGATE_ROLE_WEAK)
		pg_trigger_count(-1);
	pg_quota_remove_event(session->quota);
	WRITE_ONCE(weak->file, NULL);
	fput(file);
	pg_event_put(weak);
}

/* Returns a reference to the session that an event is in, or NULL. */
struct pg_session *pg_event_get_session(struct perf_event *root)
{
	struct pg_session *session = NULL;
	struct pg_event *weak;

	rcu_read_lock();
	weak = pg_event_find(root);
	if (weak && refcount_inc_not_zero(&weak->session->refs))
		session = weak->session;
	rcu_read_unlock();
	return session;
}

static bool has_handler(enum pg_mode mode)
{
	return mode == PG_MODE_FILTER || mode == PG_MODE_TRIGGER;
}

static bool obeys(enum pg_mode mode)
{
	return mode == PG_MODE_FILTER || mode == PG_MODE_SWITCH || mode == PG_MODE_RIDE;
}

static void update_cpu_wide(struct pg_event *weak, enum pg_mode old, enum pg_mode mode)
{
	struct pg_session *session = weak->session;

	WRITE_ONCE(session->nr_cpu_wide, session->nr_cpu_wide + obeys(mode) - obeys(old));
	if (session->scope == PERFGATE_SCOPE_ALL)
		return;
	if (mode == PG_MODE_FILTER) {
		list_add_tail_rcu(&weak->in_wide, &session->wide_events);
		pg_session_add_wide(session);
	} else if (old == PG_MODE_FILTER) {
		list_del_rcu(&weak->in_wide);
	}
}

/* The new way of gating starts before the old one stops, so that there is no gap. */
void pg_event_set_mode(struct pg_event *weak, enum pg_mode mode)
{
	struct pg_session *session = weak->session;
	enum pg_mode old = weak->mode;

	lockdep_assert_held(&session->mutex);
	if (mode == old)
		return;
	WRITE_ONCE(weak->mode, mode);
	if (!pg_is_task_bound(weak->root))
		update_cpu_wide(weak, old, mode);

	if (mode == PG_MODE_TRIGGER) {
		set_bit(PG_UNUSUAL_OWN_STATE, &session->unusual);
		WRITE_ONCE(session->has_triggers, true);
	}
	/* A trigger keeps its state in a watch, and CPU-wide events give no task one. */
	if (session->has_triggers && !list_empty(&session->wide_events) &&
	    !session->watches_everyone && !session->ended && pg_watch_broadly(session, true))
		pg_stats_miss(session);

	if (mode == PG_MODE_SWITCH)
		pg_switch_attach(weak);
	if (has_handler(mode))
		pg_filter_attach(weak);
	if (old == PG_MODE_SWITCH)
		pg_switch_detach(weak);
	if (has_handler(old))
		pg_filter_detach(weak);
}

bool pg_event_is_closed(struct pg_event *weak)
{
	return file_count(weak->file) == 1;
}

/* Such an event measures nothing itself, so there is nothing to gate. */
bool pg_event_is_passive(struct perf_event *root)
{
	return pg_is_dummy(root) || pg_pmu_is_helper(root);
}

/* Whether the event has an effect that does not pass through its overflow handler. */
bool pg_event_needs_switch(struct perf_event *root)
{
	return !is_sampling_event(root) || (root->attr.sample_type & PERF_SAMPLE_READ) ||
	       has_aux(root) || pg_sends_sigtrap(root) || READ_ONCE(root->fasync) ||
	       atomic_read(&root->event_limit) || pg_has_bpf(root) || pg_arch_needs_switch(root);
}

/* A profiler can add signals or a BPF program to an event after the open. */
bool pg_event_has_outgrown_mode(struct pg_event *weak)
{
	enum pg_mode mode = READ_ONCE(weak->mode);

	if (mode == PG_MODE_FILTER)
		return pg_event_needs_switch(weak->root);
	return obeys(mode) && weak->root->tp_event && pg_has_bpf(weak->root);
}

/* Has the current task look at the event on its way out of the kernel. The sweep is the backstop. */
void pg_event_touch(struct pg_event *weak)
{
	struct pg_task *t = pg_task_find(current);

	if (!t || !pg_work_defer(t, PG_TODO_TOUCHED) || test_and_set_bit(0, &weak->touched))
		return;
	if (refcount_inc_not_zero(&weak->refs))
		llist_add(&weak->in_touched, &t->touched);
}

/* Runs in a probe for every descriptor that is closed on the machine. Needs RCU. */
void pg_event_closing(struct file *file)
{
	struct pg_event *weak;

	if (file->f_op != READ_ONCE(perf_fops))
		return;
	weak = pg_event_find(file->private_data);
	if (weak)
		pg_event_touch(weak);
}

/* The caller gets the list's reference. */
struct pg_event *pg_event_next_touched(struct pg_task *t)
{
	struct llist_node *node = llist_del_first(&t->touched);
	struct pg_event *weak;

	if (!node)
		return NULL;
	weak = llist_entry(node, struct pg_event, in_touched);
	clear_bit_unlock(0, &weak->touched);
	return weak;
}

void pg_event_forget_touched(struct pg_task *t)
{
	struct pg_event *weak;

	while ((weak = pg_event_next_touched(t)))
		pg_event_put(weak);
}

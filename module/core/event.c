// SPDX-License-Identifier: GPL-2.0-only
/*
 * A weak event's record, and its place in the table and in its session.
 * Changed in task context under session->mutex. Found under RCU, from probes and in NMI.
 */
#include <linux/file.h>
#include <linux/slab.h>

#include "core/event.h"

/* By the root's id. Not an rhashtable: its lookup spins if it has interrupted a rehash. */
struct hlist_head pg_events[PG_EVENT_BUCKETS];
static DEFINE_SPINLOCK(table_lock);

/* Those of perf's files, once one has been seen. */
const struct file_operations *pg_perf_fops;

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
	weak->id = pg_id_of(weak->root);
	weak->role = role;
	weak->adopted = adopted;
	weak->foreign = adopted && !uid_eq(file->f_cred->euid, session->cred->euid);
	weak->clock = pg_is_clock(weak->root);
	weak->cpu = pg_cpu_of(weak->root);
	weak->file = file;
	weak->leader = weak;
	weak->cgroup = pg_event_cgroup(weak->root);
	weak->used = !adopted;
	weak->birth = jiffies;
	weak->calls_at_birth = pg_session_calls(session);
	INIT_LIST_HEAD(&weak->in_group);
	refcount_set(&weak->refs, 1);
	WRITE_ONCE(pg_perf_fops, file->f_op);

	err = publish(weak);
	if (err)
		goto fail;
	get_file(file);
	pg_session_get(session);
	list_add_tail(&weak->in_session, &session->events);
	session->nr_events++;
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

/* Call once nothing gates it any more. The event dies if nobody else holds it. */
void pg_event_destroy(struct pg_event *weak)
{
	struct pg_session *session = weak->session;
	struct file *file = weak->file;

	spin_lock(&table_lock);
	hlist_del_rcu(&weak->in_table);
	spin_unlock(&table_lock);
	list_del(&weak->in_session);
	session->nr_events--;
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

bool pg_event_is_closed(struct pg_event *weak)
{
	return file_count(weak->file) == 1;
}

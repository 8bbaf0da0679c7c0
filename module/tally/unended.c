// SPDX-License-Identifier: GPL-2.0-only
/*
 * How many spans are open, and how old they are: two sums for each path and process, and nothing for each
 * span. Task context. They are made and settled under tallies->mutex, and added to under a shared row's lock.
 */
#include "tally/unended.h"

#define NODE_BITS 16

struct pg_unended {
	struct hlist_node in_node;
	struct pg_node *node;
	u64 count;
	u64 begun_ns; /* summed, modulo 2^64 */
};

static unsigned long index_of(u32 node_id)
{
	BUILD_BUG_ON(2 * (PERFGATE_MAX_PATHS + 1) >= BIT(NODE_BITS));
	return (unsigned long)current->tgid << NODE_BITS | node_id;
}

/* These are all for the current task's process. */
struct pg_unended *pg_unended_find(struct pg_tallies *tallies, struct pg_node *node)
{
	return xa_load(&tallies->unended, index_of(node->id));
}

static struct pg_unended *find_any(struct pg_tallies *tallies)
{
	unsigned long index = index_of(0);

	return xa_find(&tallies->unended, &index, index_of(BIT(NODE_BITS) - 1), XA_PRESENT);
}

bool pg_unended_exist(struct pg_tallies *tallies)
{
	return find_any(tallies);
}

bool pg_unended_provide(struct pg_tallies *tallies, struct pg_node *node)
{
	struct pg_unended *unended;

	lockdep_assert_held(&tallies->mutex);
	if (pg_unended_find(tallies, node))
		return true;
	unended = pg_store_allocate(tallies, sizeof(*unended));
	if (!unended)
		return false;
	unended->node = node;
	if (xa_insert(&tallies->unended, index_of(node->id), unended, PG_STORE_GFP)) {
		pg_store_discard(tallies, unended, sizeof(*unended));
		return false;
	}
	hlist_add_head(&unended->in_node, &node->unended);
	return true;
}

/* @change is 1 or -1. Interrupts must be off. */
void pg_unended_count(struct pg_unended *unended, int change, u64 begun_ns)
{
	raw_spin_lock(&unended->node->shared->lock);
	if (change > 0 || unended->count) {
		unended->count += change;
		unended->begun_ns = unended->count ? unended->begun_ns + change * begun_ns : 0;
	}
	raw_spin_unlock(&unended->node->shared->lock);
}

/* A program can rewrite a span's beginning, which must not spoil other processes' share. */
static void add_up(const struct pg_unended *unended, u64 now, struct perfgate_span_sums *sums)
{
	raw_spin_lock_irq(&unended->node->shared->lock);
	sums->open += unended->count;
	sums->open_ns += max_t(s64, unended->count * now - unended->begun_ns, 0);
	raw_spin_unlock_irq(&unended->node->shared->lock);
}

static void settle(struct pg_tallies *tallies)
{
	u64 now = pg_store_last_moment(tallies);
	struct pg_unended *unended;

	while ((unended = find_any(tallies))) {
		add_up(unended, now, &unended->node->shared->spans);
		xa_erase(&tallies->unended, index_of(unended->node->id));
		hlist_del(&unended->in_node);
		pg_store_discard(tallies, unended, sizeof(*unended));
	}
}

static struct pg_session *get_unsettled(struct pg_task *t)
{
	struct pg_session *session = NULL;
	struct pg_watch *watch;

	rcu_read_lock();
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		if (READ_ONCE(watch->tallied) && find_any(watch->session->tallies) &&
		    refcount_inc_not_zero(&watch->session->refs)) {
			session = watch->session;
			break;
		}
	}
	rcu_read_unlock();
	return session;
}

/* The process is ending, so its spans get no older. */
void pg_unended_settle(struct pg_task *t)
{
	struct pg_session *session;

	while ((session = get_unsettled(t))) {
		if (pg_store_lock(session->tallies)) {
			settle(session->tallies);
			pg_store_unlock(session->tallies, true);
		}
		pg_session_put(session);
	}
}

/* Adds those of all live processes. */
void pg_unended_report(struct pg_tallies *tallies, struct pg_node *node, u64 now,
		       struct perfgate_span_sums *out)
{
	struct pg_unended *unended;

	lockdep_assert_held(&tallies->mutex);
	hlist_for_each_entry(unended, &node->unended, in_node)
		add_up(unended, now, out);
}

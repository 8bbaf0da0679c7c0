// SPDX-License-Identifier: GPL-2.0-only
/*
 * Weak events that a probe saw closed or changed, and that the same task reviews in its work.
 * Filled in probes under RCU, without a lock. Only its own task empties a queue.
 */
#include "core/review_queue.h"
#include "core/work.h"

/*
 * Has the current task look at the event on its way out of the kernel. Returns false if that is left to
 * another task, or to the sweep.
 */
bool pg_review_queue_add(struct pg_event *weak)
{
	struct pg_task *t = pg_task_find(current);

	if (!t || !pg_work_defer(t, PG_TODO_REVIEW) || test_and_set_bit(0, &weak->queued))
		return false;
	if (!refcount_inc_not_zero(&weak->refs))
		return false;
	llist_add(&weak->in_review_queue, &t->review_queue);
	return true;
}

/* Runs in a probe for every descriptor that is closed on the machine. Needs RCU. */
void pg_review_queue_closing(struct file *file)
{
	struct pg_event *weak;

	if (file->f_op != READ_ONCE(pg_perf_fops))
		return;
	weak = pg_event_find(file->private_data);
	if (weak)
		pg_review_queue_add(weak);
}

/* The caller gets the queue's reference. */
struct pg_event *pg_review_queue_take(struct pg_task *t)
{
	struct llist_node *node = llist_del_first(&t->review_queue);
	struct pg_event *weak;

	if (!node)
		return NULL;
	weak = llist_entry(node, struct pg_event, in_review_queue);
	clear_bit_unlock(0, &weak->queued);
	return weak;
}

void pg_review_queue_clear(struct pg_task *t)
{
	struct pg_event *weak;

	while ((weak = pg_review_queue_take(t)))
		pg_event_put(weak);
}

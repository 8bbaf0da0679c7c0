// SPDX-License-Identifier: GPL-2.0-only
/*
 * Memory for tasks' records. They are made under a raw lock and in tracepoints, where PREEMPT_RT
 * cannot allocate, so they come from reserves that are filled beforehand.
 * Anyone may add to a reserve. Only one may take at a time, which pg_tasks_lock sees to.
 */
#include <linux/slab.h>
#include <linux/sched/signal.h>
#include <linux/workqueue.h>

#include "core/pool.h"

/* Ended by NULL. */
static struct pg_pool *const *pools __ro_after_init;

#define for_each_pool(pool, i) for (i = 0; (pool = pools[i]); i++)

/* One fork can need a watch for every session. */
static atomic_t nr_sessions;

static int low_mark(void)
{
	return 64 + 2 * nr_cpu_ids + 2 * atomic_read(&nr_sessions);
}

static int stock(struct pg_pool *pool, int count, gfp_t gfp)
{
	for (; count > 0; count--) {
		struct llist_node *object = kmem_cache_zalloc(pool->cache, gfp);

		if (!object)
			return -ENOMEM;
		llist_add(object, &pool->reserve);
		atomic_inc(&pool->reserved);
	}
	return 0;
}

/* Adds what the caller is about to take, if the kernel can allocate with preemption off. */
void pg_pool_expect(struct pg_pool *pool, unsigned int count)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT) && atomic_read(&pool->reserved) < 8 * low_mark())
		stock(pool, count, GFP_NOWAIT | __GFP_NOWARN);
}

/* Returns a zeroed object, or NULL. */
void *pg_pool_take(struct pg_pool *pool)
{
	struct llist_node *object;

	lockdep_assert_irqs_disabled();
	object = llist_del_first(&pool->reserve);
	if (!object)
		return NULL;
	object->next = NULL;
	atomic_dec(&pool->reserved);
	atomic_long_inc(&pool->in_use);
	return object;
}

/* Not under a raw lock. */
void pg_pool_free(struct pg_pool *pool, void *object)
{
	atomic_long_dec(&pool->in_use);
	kmem_cache_free(pool->cache, object);
}

u64 pg_pool_in_use(struct pg_pool *pool)
{
	return atomic_long_read(&pool->in_use);
}

u64 pg_pools_bytes(void)
{
	u64 bytes = 0;
	struct pg_pool *pool;
	int i;

	for_each_pool(pool, i)
		bytes += pg_pool_in_use(pool) * pool->size;
	return bytes;
}

int pg_pools_refill(void)
{
	struct pg_pool *pool;
	int i;
	int err = 0;

	might_sleep();
	for_each_pool(pool, i)
		err = err   ?:
			      stock(pool, 2 * low_mark() - atomic_read(&pool->reserved),
				    GFP_KERNEL | __GFP_NOWARN);
	return err;
}

/* Makes sure of @count objects beyond what forks need. */
void pg_pool_reserve(struct pg_pool *pool, unsigned int count)
{
	might_sleep();
	stock(pool, count + 2 * low_mark() - atomic_read(&pool->reserved),
	      GFP_KERNEL | __GFP_NOWARN);
}

/* After a take has failed: makes room in the empty reserves for @count more. */
int pg_pools_recover(unsigned int count)
{
	struct pg_pool *pool;
	int i;

	if (fatal_signal_pending(current))
		return -EINTR;
	for_each_pool(pool, i) {
		if (llist_empty(&pool->reserve) && stock(pool, count, GFP_KERNEL | __GFP_NOWARN))
			return -ENOMEM;
	}
	return pg_pools_refill();
}

static void refill_in_background(struct work_struct *work)
{
	pg_pools_refill();
}

static DECLARE_WORK(refill_work, refill_in_background);

/* Returns whether a reserve is low. A refill is then on its way, but a busy forker can outrun it. */
bool pg_pools_check(void)
{
	int mark = low_mark();
	struct pg_pool *pool;
	int i;

	for_each_pool(pool, i) {
		if (atomic_read(&pool->reserved) < mark) {
			schedule_work(&refill_work);
			return true;
		}
	}
	return false;
}

void pg_pools_widen(int sessions)
{
	atomic_add(sessions, &nr_sessions);
	if (sessions > 0)
		pg_pools_check();
}

void pg_pools_exit(void)
{
	struct llist_node *object;
	struct pg_pool *pool;
	int i;

	cancel_work_sync(&refill_work);
	for_each_pool(pool, i) {
		while ((object = llist_del_first(&pool->reserve)))
			kmem_cache_free(pool->cache, object);
		kmem_cache_destroy(pool->cache);
	}
}

int __init pg_pools_init(struct pg_pool *const *all)
{
	struct pg_pool *pool;
	int i;

	pools = all;
	for_each_pool(pool, i) {
		pool->cache = kmem_cache_create(pool->name, pool->size, 0, SLAB_ACCOUNT, NULL);
		if (!pool->cache)
			goto fail;
	}
	if (!pg_pools_refill())
		return 0;
fail:
	pg_pools_exit();
	return -ENOMEM;
}

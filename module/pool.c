// SPDX-License-Identifier: GPL-2.0-only
/*
 * Memory for tasks' records. They are made under a raw lock and in tracepoints, where PREEMPT_RT
 * cannot allocate, so they come from reserves that are filled beforehand.
 * Anyone may add to a reserve; taking needs pg_tasks_lock.
 */
#include <linux/llist.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "pool.h"
#include "task.h"
#include "watch.h"

struct pool {
	const char *name;
	size_t size;
	struct kmem_cache *cache;
	struct llist_head reserve;
	atomic_t reserved;
	atomic_long_t in_use;
};

static struct pool pools[PG_NR_POOLS] = {
	[PG_POOL_TASK] = { "perfgate_task", sizeof(struct pg_task) },
	[PG_POOL_PROCESS] = { "perfgate_process", sizeof(struct pg_process) },
	[PG_POOL_WATCH] = { "perfgate_watch", sizeof(struct pg_watch) },
	[PG_POOL_SHARED] = { "perfgate_shared", sizeof(struct pg_shared) },
};

/* One fork can need a watch for every session. */
static atomic_t nr_sessions;

static int low_mark(void)
{
	return 64 + 2 * nr_cpu_ids + 2 * atomic_read(&nr_sessions);
}

static int stock(struct pool *pool, int count, gfp_t gfp)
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
void pg_pool_expect(enum pg_pool_kind kind, unsigned int count)
{
	struct pool *pool = &pools[kind];

	if (!IS_ENABLED(CONFIG_PREEMPT_RT) && atomic_read(&pool->reserved) < 8 * low_mark())
		stock(pool, count, GFP_NOWAIT | __GFP_NOWARN);
}

/* Returns a zeroed object, or NULL. */
void *pg_pool_take(enum pg_pool_kind kind)
{
	struct pool *pool = &pools[kind];
	struct llist_node *object;

	lockdep_assert_held(&pg_tasks_lock);
	object = llist_del_first(&pool->reserve);
	if (!object)
		return NULL;
	object->next = NULL;
	atomic_dec(&pool->reserved);
	atomic_long_inc(&pool->in_use);
	return object;
}

/* Not under a raw lock. */
void pg_pool_free(enum pg_pool_kind kind, void *object)
{
	atomic_long_dec(&pools[kind].in_use);
	kmem_cache_free(pools[kind].cache, object);
}

u64 pg_pool_in_use(enum pg_pool_kind kind)
{
	return atomic_long_read(&pools[kind].in_use);
}

u64 pg_pools_bytes(void)
{
	u64 bytes = 0;
	int kind;

	for (kind = 0; kind < PG_NR_POOLS; kind++)
		bytes += pg_pool_in_use(kind) * pools[kind].size;
	return bytes;
}

int pg_pools_refill(void)
{
	struct pool *pool;
	int err = 0;

	might_sleep();
	for (pool = pools; !err && pool < pools + PG_NR_POOLS; pool++)
		err = stock(pool, 2 * low_mark() - atomic_read(&pool->reserved),
			    GFP_KERNEL | __GFP_NOWARN);
	return err;
}

/* After a take has failed: makes room in the empty reserves for @count more. */
int pg_pools_recover(unsigned int count)
{
	struct pool *pool;

	if (fatal_signal_pending(current))
		return -EINTR;
	for (pool = pools; pool < pools + PG_NR_POOLS; pool++) {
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
	struct pool *pool;

	for (pool = pools; pool < pools + PG_NR_POOLS; pool++) {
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
	struct pool *pool;

	cancel_work_sync(&refill_work);
	for (pool = pools; pool < pools + PG_NR_POOLS; pool++) {
		while ((object = llist_del_first(&pool->reserve)))
			kmem_cache_free(pool->cache, object);
		kmem_cache_destroy(pool->cache);
	}
}

int pg_pools_init(void)
{
	struct pool *pool;

	for (pool = pools; pool < pools + PG_NR_POOLS; pool++) {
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

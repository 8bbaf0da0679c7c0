/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_POOL_H
#define PG_CORE_POOL_H

#include <linux/atomic.h>
#include <linux/llist.h>

struct pg_pool {
	const char *name;
	size_t size;
	struct kmem_cache *cache;
	struct llist_head reserve;
	atomic_t reserved;
	atomic_long_t in_use;
};

#define PG_POOL(noun)                                                       \
	{                                                                   \
		.name = "perfgate_" #noun, .size = sizeof(struct pg_##noun) \
	}

void pg_pool_expect(struct pg_pool *pool, unsigned int count);
void *pg_pool_take(struct pg_pool *pool);
void pg_pool_free(struct pg_pool *pool, void *object);
u64 pg_pool_in_use(struct pg_pool *pool);
u64 pg_pools_bytes(void);
int pg_pools_refill(void);
void pg_pool_reserve(struct pg_pool *pool, unsigned int count);
int pg_pools_recover(unsigned int count);
bool pg_pools_check(void);
void pg_pools_widen(int sessions);
void pg_pools_exit(void);
int pg_pools_init(struct pg_pool *const *all);

#endif

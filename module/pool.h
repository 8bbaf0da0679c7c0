/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_POOL_H
#define PG_POOL_H

#include <linux/types.h>

enum pg_pool_kind {
	PG_POOL_TASK,
	PG_POOL_PROCESS,
	PG_POOL_WATCH,
	PG_POOL_SHARED,
	PG_NR_POOLS,
};

void pg_pool_expect(enum pg_pool_kind kind, unsigned int count);
void *pg_pool_take(enum pg_pool_kind kind);
void pg_pool_free(enum pg_pool_kind kind, void *object);
u64 pg_pool_in_use(enum pg_pool_kind kind);
u64 pg_pools_bytes(void);

bool pg_pools_check(void);
int pg_pools_refill(void);
int pg_pools_recover(unsigned int count);
void pg_pools_widen(int sessions);

int pg_pools_init(void);
void pg_pools_exit(void);

#endif

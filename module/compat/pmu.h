/* SPDX-License-Identifier: GPL-2.0-only */
/* What the module's own PMU, and the weighing of samples, need to know about the kernel. */
#ifndef PG_COMPAT_PMU_H
#define PG_COMPAT_PMU_H

#include <linux/sched/clock.h>

#include "perf.h"

/* If one form of locking is inlined, a count of the others would mislead. */
#define PG_CAN_PROBE_SPINLOCKS                                                              \
	((IS_ENABLED(CONFIG_SMP) || IS_ENABLED(CONFIG_DEBUG_SPINLOCK)) &&                   \
	 !IS_ENABLED(CONFIG_INLINE_SPIN_LOCK) && !IS_ENABLED(CONFIG_INLINE_SPIN_LOCK_BH) && \
	 !IS_ENABLED(CONFIG_INLINE_SPIN_LOCK_IRQ) &&                                        \
	 !IS_ENABLED(CONFIG_INLINE_SPIN_LOCK_IRQSAVE) &&                                    \
	 !IS_ENABLED(CONFIG_INLINE_SPIN_TRYLOCK) && !IS_ENABLED(CONFIG_INLINE_SPIN_TRYLOCK_BH))

int pg_pmu_outlive_module(struct perf_event *event);

/* A software event needs one too if its group does. */
static inline bool pg_needs_counter(struct perf_event *copy)
{
	return !(READ_ONCE(copy->group_leader)->group_caps & PERF_EV_CAP_SOFTWARE);
}

static inline u64 pg_sample_address(struct perf_sample_data *data)
{
#ifdef PG_HAVE_SAMPLE_FLAGS
	if (!(data->sample_flags & PERF_SAMPLE_ADDR))
		return 0;
#endif
	return data->addr;
}

/* Whether some event on this copy's PMU is waiting for a counter. The copy must be running. */
static inline bool pg_is_multiplexed(struct perf_event *copy)
{
#ifdef PG_HAVE_PMU_CONTEXT
	return READ_ONCE(copy->pmu_ctx->rotate_necessary);
#else
	return READ_ONCE(copy->ctx->rotate_necessary);
#endif
}

#if defined(PG_HAVE_TIME_CTX)
#define pg_time_offset(holder) READ_ONCE((holder)->time.offset)
#elif defined(PG_HAVE_CTX_TIMEOFFSET)
#define pg_time_offset(holder) READ_ONCE((holder)->timeoffset)
#endif

/* For a running copy, the time that its totals do not hold yet. @now is from local_clock(). */
static inline u64 pg_time_since_update(struct perf_event *copy, u64 now)
{
#ifdef pg_time_offset
	u64 offset = pg_time_offset(copy->ctx);

#ifdef CONFIG_CGROUP_PERF
	if (copy->cgrp)
		offset = pg_time_offset(this_cpu_ptr(copy->cgrp->info));
#endif
#else
	u64 offset = copy->shadow_ctx_time;
#endif
	return max_t(s64, now + offset - READ_ONCE(copy->tstamp), 0);
}

#endif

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

/* An event of the module's own PMU can be in one list, and have memory of its own. */
#define pg_for_each_in_list(event, head) hlist_for_each_entry_rcu(event, head, hlist_entry)

static inline void pg_add_to_list(struct perf_event *event, struct hlist_head *head)
{
	hlist_add_head_rcu(&event->hlist_entry, head);
}

static inline void pg_remove_from_list(struct perf_event *event)
{
	hlist_del_rcu(&event->hlist_entry);
}

static inline void pg_set_private(struct perf_event *event, void *private,
				  void (*destroy)(struct perf_event *event))
{
	event->pmu_private = private;
	event->destroy = destroy;
}

static inline void *pg_private_of(struct perf_event *event)
{
	return event->pmu_private;
}

static inline void pg_set_stopped(struct perf_event *event, bool stopped)
{
	event->hw.state = stopped ? PERF_HES_STOPPED : 0;
}

/* Counts one occurrence. Returns the period that it has completed, or 0 if no sample is due. */
static inline u64 pg_count_one(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;
	u64 period = hw->last_period;

	local64_inc(&event->count);
	if (!is_sampling_event(event) || hw->state || local64_sub_return(1, &hw->period_left) > 0)
		return 0;
	hw->last_period = hw->sample_period;
	local64_set(&hw->period_left, hw->sample_period);
	return period;
}

/* These three are as of the kernel's last update. */
static inline u64 pg_count_of(struct perf_event *copy)
{
	return local64_read(&copy->count);
}

static inline u64 pg_time_enabled(struct perf_event *copy)
{
	return copy->total_time_enabled;
}

static inline u64 pg_time_running(struct perf_event *copy)
{
	return copy->total_time_running;
}

static inline u64 pg_sample_period(struct perf_sample_data *data)
{
	return data->period;
}

static inline void pg_sample_set_period(struct perf_sample_data *data, u64 period)
{
	data->period = period;
}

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

/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a task's counters without taking a lock of perf's. */
#ifndef PG_COMPAT_READING_H
#define PG_COMPAT_READING_H

#include "uapi/perfgate.h"
#include "pmu.h"

/* The first bit of a context's is_active that is not about its events. */
#define PG_EVENT_TIME 0x4

/* It stands still while its task is on no CPU. */
static inline u64 pg_ctx_time(struct perf_event_context *ctx)
{
	bool runs = READ_ONCE(ctx->is_active) & PG_EVENT_TIME;

#if defined(PG_HAVE_TIME_CTX)
	return runs ? local_clock() + pg_time_offset(ctx) : READ_ONCE(ctx->time.time);
#elif defined(pg_time_offset)
	return runs ? local_clock() + pg_time_offset(ctx) : READ_ONCE(ctx->time);
#else
	return READ_ONCE(ctx->time) + (runs ? local_clock() - READ_ONCE(ctx->timestamp) : 0);
#endif
}

/* Whether the count is always up to date, as it is where the kernel adds each occurrence. */
static inline bool pg_counts_itself(struct perf_event *root)
{
	return pg_is_tracepoint(root) ||
	       (root->attr.type == PERF_TYPE_SOFTWARE && !pg_is_timer(root));
}

/*
 * Intel's topdown metrics share a register with their leader. Reading any of them stops the PMU, updates
 * them all and resets the register, so a read transaction reads the leader alone. A boundary can come in
 * the middle of one of perf's transactions, and they do not nest.
 */
static __always_inline bool pg_is_read_with_leader(struct perf_event *copy)
{
	return (copy->event_caps & PERF_EV_CAP_SIBLING) && !is_sampling_event(copy);
}

/*
 * What perf_event_read_local() does, which is not exported and refuses inherited events. Needs RCU, and
 * interrupts off. A copy that is running on another CPU gives its count as of its last update.
 * @fresh_leader starts as NULL, and serves one pass over a context, in which siblings come first.
 */
static __always_inline u64 pg_read_count(struct perf_event *copy, bool counts_itself,
					 struct perf_event **fresh_leader)
{
	struct perf_event *source;

	if (counts_itself)
		return pg_count_of(copy);
	source = unlikely(pg_is_read_with_leader(copy)) ? pg_leader_of(copy) : copy;
	if (source != *fresh_leader && READ_ONCE(source->oncpu) == smp_processor_id()) {
		source->pmu->read(source);
		if (source != copy)
			*fresh_leader = source;
	}
	return pg_count_of(copy);
}

/* Fills in the times of a copy in a task's context. Needs RCU. */
static inline void pg_read_times(struct perf_event *copy, struct perfgate_reading *reading)
{
	int state = min(READ_ONCE(copy->state), READ_ONCE(pg_leader_of(copy)->state));
	u64 recent = max_t(s64, pg_ctx_time(pg_ctx_of(copy)) - READ_ONCE(copy->tstamp), 0);

	/* Another CPU may be bringing these up to date, which the next reading makes up for. */
	reading->enabled_ns = data_race(pg_time_enabled(copy));
	/* The same. */
	reading->running_ns = data_race(pg_time_running(copy));
	if (state >= PERF_EVENT_STATE_INACTIVE)
		reading->enabled_ns += recent;
	if (state >= PERF_EVENT_STATE_ACTIVE)
		reading->running_ns += recent;
}

/* Unlike pg_needs_counter(), for a copy that need not be running. Needs RCU. */
static inline bool pg_may_wait_for_counter(struct perf_event *copy)
{
	return !(READ_ONCE(pg_leader_of(copy)->group_caps) & PERF_EV_CAP_SOFTWARE);
}

static inline u32 pg_pmu_type_of(struct perf_event *event)
{
	return event->pmu->type;
}

/* As if a copy had counted that much, and exited. */
static inline void pg_add_to_total(struct perf_event *root, u64 count)
{
	atomic64_add(count, &root->child_count);
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Weighs the samples of a multiplexed event by the time that it spent waiting for a counter.
 * Runs in NMI under RCU. A copy's account is touched only by that copy's own samples.
 *
 * A copy's enabled time will not do: perf opens one for each CPU, and each goes on gaining while
 * the task runs elsewhere. A scale event on the same target never waits, so its running time is
 * the time in which the copy could have run. Each of its own copies also holds the accounts.
 */
#include <linux/math64.h>
#include <linux/slab.h>

#include "core/running.h"
#include "sample/scale.h"

#define DEFAULT_SLOTS 64
#define MAX_SLOTS 1024
#define FRACTION_BITS 10

/* The count and the first three times are as of the last sample. Times are in nanoseconds. */
struct account {
	atomic64_t id;
	u64 count;
	u64 running;
	u64 enabled;
	u64 on_cpu;
	u64 waited;
	u64 paid; /* the part of waited that samples have been weighted for */
};

static unsigned int nr_slots(struct perf_event *scale)
{
	return pg_attr(scale)->config1 ?: DEFAULT_SLOTS;
}

static void destroy(struct perf_event *scale)
{
	kvfree(pg_private_of(scale));
}

int pg_scale_event_init(struct perf_event *scale)
{
	struct account *accounts;

	if (pg_attr(scale)->config1 > MAX_SLOTS)
		return -EINVAL;
	accounts = kvcalloc(nr_slots(scale), sizeof(*accounts), GFP_KERNEL_ACCOUNT);
	if (!accounts)
		return -ENOMEM;
	pg_set_private(scale, accounts, destroy);
	return 0;
}

static struct perf_event *find_scale(struct pg_event *weak, struct perf_event *copy)
{
	struct perf_event *scale;
	int seen = 0;

	pg_for_each_running(scale, PERFGATE_PMU_SCALE) {
		struct pg_event *helper = pg_event_find(scale);

		if (++seen > PG_MAX_HELPERS)
			break;
		if (helper && helper->session == weak->session && helper->cgroup == weak->cgroup &&
		    pg_cpu_of(scale) == pg_cpu_of(copy) &&
		    pg_target_of(helper->root) == pg_target_of(weak->root))
			return scale;
	}
	return NULL;
}

static struct account *find_account(struct perf_event *scale, u64 id)
{
	struct account *accounts = pg_private_of(scale);
	unsigned int i;

	for (i = 0; i < nr_slots(scale); i++) {
		u64 owner =
			atomic64_read(&accounts[i].id) ?: atomic64_cmpxchg(&accounts[i].id, 0, id);

		if (!owner || owner == id)
			return &accounts[i];
	}
	return NULL;
}

/* An NMI can see a total and its time stamp in the middle of an update, so time may step back. */
static u64 advance(u64 *last, u64 now)
{
	u64 step = now > *last ? now - *last : 0;

	*last += step;
	return step;
}

/* @a / @b in fixed point, kept small enough to multiply by. */
static u32 ratio(u64 a, u64 b)
{
	return min_t(u64, div64_u64(a << FRACTION_BITS, b), U32_MAX / 4);
}

/*
 * The plain ratio of the totals overshoots for an event that began by waiting, and paying each wait
 * at once would put half the weight on a few samples. So waits are a debt, which samples pay off at
 * twice the average rate.
 */
static u32 weigh(struct account *account, struct perf_event *copy, struct perf_event *scale)
{
	u64 now = local_clock();
	u64 recent = pg_time_since_update(copy, now);
	u64 ran = advance(&account->running, pg_time_running(copy) + recent);
	u64 enabled = advance(&account->enabled, pg_time_enabled(copy) + recent);
	u64 on_cpu = advance(&account->on_cpu,
			     pg_time_running(scale) + pg_time_since_update(scale, now));
	u64 payment;

	account->waited += max(min(enabled, on_cpu), ran) - ran;
	if (!ran)
		return 0;
	payment = mul_u64_u32_shr(2 * ran, ratio(account->waited, account->running), FRACTION_BITS);
	payment = min(payment, account->waited - account->paid);
	account->paid += payment;
	return ratio(payment, ran);
}

/*
 * A counter's overflow can be noticed late, and then more than a period was counted in the time run.
 * The count is no guide for a clock, where it includes excluded modes, nor for PEBS, where it can lag.
 */
static u64 counted_since(struct account *account, struct perf_event *copy, u64 period)
{
	u64 before = account->count;

	account->count = pg_count_of(copy);
	if (is_software_event(copy) || pg_attr(copy)->precise_ip)
		return period;
	/* It may have run before it joined the session, or the profiler may have reset it. */
	return before && account->count >= before ? account->count - before : period;
}

/* Returns the weighted period, or 0 if it cannot be known. Call for dropped samples too. */
u64 pg_scale_period(struct pg_event *weak, struct perf_event *copy, u64 period)
{
	struct perf_event *scale = find_scale(weak, copy);
	struct account *account = scale ? find_account(scale, weak->id) : NULL;

	if (!account)
		return 0;
	return period + mul_u64_u32_shr(counted_since(account, copy, period),
					weigh(account, copy, scale), FRACTION_BITS);
}

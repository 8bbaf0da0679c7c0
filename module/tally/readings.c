// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which counter of the tallies each event is, and what a task's copies have gained since they were last
 * read. Numbers are given under session->mutex. Readings are taken under RCU and the ledger's lock.
 */
#include "compat/reading.h"
#include "tally/readings.h"

/* The search among a task's events runs with interrupts off. */
#define MAX_EVENTS_SEARCHED 4096

static struct perfgate_counter describe(struct perf_event *root)
{
	const struct perf_event_attr *attr = pg_attr(root);

	return (struct perfgate_counter){
		.type = attr->type,
		.excluded = attr->exclude_user | attr->exclude_kernel << 1 | attr->exclude_hv << 2 |
			    attr->exclude_idle << 3 | attr->exclude_host << 4 |
			    attr->exclude_guest << 5,
		.config = { attr->config, attr->config1, attr->config2 },
		.pmu = pg_pmu_type_of(root),
	};
}

/* Needs RCU. */
static struct pg_watch *watch_of_target(struct pg_event *weak)
{
	struct pg_task *t = pg_task_find(pg_target_of(weak->root));

	return t ? pg_watch_find(t, weak->session) : NULL;
}

void pg_readings_number(struct pg_event *weak)
{
	struct pg_tallies *tallies = weak->session->tallies;
	struct perfgate_counter wanted = describe(weak->root);
	struct pg_watch *watch;
	unsigned int index;

	lockdep_assert_held(&weak->session->mutex);
	rcu_read_lock();
	watch = watch_of_target(weak);
	for (index = 0; index < tallies->nr_counters; index++) {
		if (!memcmp(&tallies->counters[index], &wanted, sizeof(wanted)) &&
		    !(watch && (watch->counters_taken & BIT_ULL(index))))
			break;
	}
	if (watch && index < tallies->room)
		watch->counters_taken |= BIT_ULL(index);
	rcu_read_unlock();

	if (index == tallies->room) {
		pg_count(weak->session, untallied_events);
		return;
	}
	if (index == tallies->nr_counters)
		tallies->counters[tallies->nr_counters++] = wanted;
	WRITE_ONCE(weak->counts_itself, pg_counts_itself(weak->root));
	WRITE_ONCE(weak->counter, index + 1);
	if (tallies->flags & PERFGATE_TALLIES_NUMBERED)
		pg_add_to_total(weak->root, (index + 1ULL) << PERFGATE_NUMBERED_SHIFT);
}

void pg_readings_unnumber(struct pg_event *weak)
{
	struct pg_watch *watch;

	if (!weak->counter)
		return;
	rcu_read_lock();
	watch = watch_of_target(weak);
	if (watch)
		watch->counters_taken &= ~BIT_ULL(weak->counter - 1);
	rcu_read_unlock();
	WRITE_ONCE(weak->counter, 0);
}

/* Another CPU can see a time in the middle of an update, so it may step back. */
static void add_time(u64 *sum, u64 *last, u64 now)
{
	if (now > *last) {
		*sum += now - *last;
		*last = now;
	}
}

static noinline void add_times(struct perfgate_reading *sum, struct perfgate_reading *last,
			       struct perf_event *copy)
{
	struct perfgate_reading now;

	pg_read_times(copy, &now);
	add_time(&sum->enabled_ns, &last->enabled_ns, now.enabled_ns);
	add_time(&sum->running_ns, &last->running_ns, now.running_ns);
}

/* An older copy comes back into view when a newer one for the same counter leaves. */
static noinline void change_copy(struct pg_last_reading *last, struct perf_event *copy)
{
	bool older = pg_id_of(copy) < last->id;

	*last = (struct pg_last_reading){ .id = pg_id_of(copy) };
	if (older) {
		last->reading.count = pg_count_of(copy);
		pg_read_times(copy, &last->reading);
	}
}

static __always_inline u64 add_gain(struct perfgate_reading *sum, struct pg_last_reading *last,
				    struct perf_event *copy, u64 count)
{
	u64 gain;

	if (unlikely(last->id != pg_id_of(copy)))
		change_copy(last, copy);
	/* The profiler may have reset it. */
	gain = count > last->reading.count ? count - last->reading.count : 0;
	last->reading.count = count;
	sum->count += gain;
	if (pg_may_wait_for_counter(copy))
		add_times(sum, &last->reading, copy);
	return gain;
}

/* A thread can have inherited a counter and been given it again. Only one of the two is read. */
static __always_inline bool take_from(struct pg_ledger *ledger, struct perf_event_context *ctx)
{
	struct pg_session *session = ledger->watch->session;
	int left = MAX_EVENTS_SEARCHED;
	struct perf_event *copy, *fresh_leader = NULL;
	u64 seen = 0, gains = 0;

	pg_for_each_in_ctx(copy, ctx) {
		struct pg_event *weak = pg_event_find(copy);
		unsigned int index;

		if (unlikely(!left--)) {
			pg_count(session, missed);
			break;
		}
		if (!weak || weak->session != session)
			continue;
		if (!ledger->counts)
			ledger->counts = pg_is_user_enabled(weak, ledger->watch->task);
		index = READ_ONCE(weak->counter);
		if (!index-- || (seen & BIT_ULL(index)))
			continue;
		seen |= BIT_ULL(index);
		gains |= add_gain(
			&ledger->row->counters[index], &ledger->last[index], copy,
			pg_read_count(copy, READ_ONCE(weak->counts_itself), &fresh_leader));
	}
	return gains;
}

static bool take(struct pg_ledger *ledger)
{
	bool gained = false;
	int i;

	ledger->counts = false;
	for (i = 0; i < PG_NR_CTXS; i++) {
		struct perf_event_context *ctx = pg_task_ctx(ledger->watch->task->task, i);

		if (ctx)
			gained |= take_from(ledger, ctx);
	}
	return gained;
}

static noinline bool take_to_shared_row(struct pg_ledger *ledger, struct pg_row *row)
{
	bool gained;

	raw_spin_lock(&row->lock);
	gained = take(ledger);
	raw_spin_unlock(&row->lock);
	return gained;
}

/* Adds the gains to the ledger's present row. Returns whether there were any. */
bool pg_readings_take(struct pg_ledger *ledger)
{
	lockdep_assert_held(&ledger->lock);
	return unlikely(ledger->row->shared) ? take_to_shared_row(ledger, ledger->row) :
					       take(ledger);
}

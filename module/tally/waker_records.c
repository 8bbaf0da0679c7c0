// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts wakers into a profile: their chain in the record of a wait, and a record for the first one's stack.
 * Runs with interrupts off, under RCU.
 */
#include <linux/sched/task_stack.h>

#include "compat/raw.h"
#include "core/running.h"
#include "region/label.h"
#include "tally/waker_records.h"

/* Returns the size of the outermost levels that fit. */
static size_t spell(char *names, size_t room, const struct pg_node *last)
{
	const struct pg_node *node;
	size_t size = 0, end;

	for (node = last; node->parent; node = node->parent)
		size += node->length + 1;
	for (; size > room; last = last->parent)
		size -= last->length + 1;
	for (node = last, end = size; node->parent; node = node->parent) {
		end -= node->length + 1;
		memcpy(names + end, node->name, node->length + 1);
	}
	return size;
}

/* The first waker always fits. */
static size_t spell_chain(char *start, size_t room, const struct pg_waker_chain *chain)
{
	struct perfgate_waker facts;
	unsigned int i = 0;
	size_t size = 0;

	do {
		const struct pg_waker *waker = &chain->wakers[i];
		char *place = start + size;

		facts = waker->facts;
		size += sizeof(facts);
		if (waker->node)
			facts.names_size = spell(start + size, room - size, waker->node);
		size += facts.names_size;
		if (++i < chain->count && size + sizeof(facts) <= room)
			facts.flags |= PERFGATE_WAKER_HAS_NEXT;
		memcpy(place, &facts, sizeof(facts));
	} while (facts.flags & PERFGATE_WAKER_HAS_NEXT);
	return size;
}

/* The chain is built in what the label leaves of the path's buffer. */
void pg_waker_records_output(struct perf_event *helper, struct perf_sample_data *data,
			     struct pt_regs *regs, struct pg_path *path, struct pg_ledger *ledger)
{
	size_t used = path->size + sizeof(struct perfgate_label), size, padding;
	unsigned int kind = path->call.kind - PERFGATE_CALL_WAIT;
	struct pg_wakers *wakers = pg_ledger_wakers(ledger);
	char *start = path->names + used;
	struct pg_longer_raw longer;

	BUILD_BUG_ON(sizeof(path->names) < PG_PATH_SIZE + sizeof(struct perfgate_label) +
						   sizeof(struct perfgate_waker) + sizeof(u64));
	if (wakers && kind < PERFGATE_NR_WAITS && wakers->latest[kind].count &&
	    (pg_attr(helper)->sample_type & PERF_SAMPLE_RAW)) {
		size = spell_chain(start, sizeof(path->names) - used - sizeof(u64),
				   &wakers->latest[kind]);
		/* Padding of its own keeps the chain at the very start. */
		padding = -(size + sizeof(u32)) % sizeof(u64);
		memset(start + size, 0, sizeof(u64));
		pg_sample_lengthen_raw(data, &longer, start, size + padding);
		path->flags |= PERFGATE_LABEL_WAKERS;
	}
	pg_label_output(helper, data, regs, path);
}

static struct perf_event *find_helper(struct pg_session *session)
{
	struct perf_event *copy;
	int left = PG_MAX_HELPERS;

	pg_for_each_running(copy, PERFGATE_PMU_WAKEUPS) {
		struct pg_event *helper = pg_event_find(copy);

		if (helper && helper->session == session && !helper->foreign &&
		    pg_copy_task(copy) == current)
			return copy;
		if (!--left)
			break;
	}
	return NULL;
}

/* The helper's exclusions are what the kernel checked its owner's rights against. */
noinline void pg_waker_records_write_wakeup(struct pg_ledger *woken,
					    const struct perfgate_waker *waker)
{
	struct perf_event *helper = find_helper(woken->watch->session);
	struct pt_regs here = {}, *regs = &here;
	struct perf_sample_data data;
	struct pg_path *path;

	if (helper && !pg_attr(helper)->exclude_kernel)
		perf_fetch_caller_regs(regs);
	else if (helper && !pg_attr(helper)->exclude_user && current->mm)
		regs = task_pt_regs(current);
	else
		return;
	path = pg_path_get();
	if (path) {
		path->size = 0;
		path->flags = PERFGATE_LABEL_TIMED;
		path->call = (struct perfgate_call){ waker->time_ns, 0, woken->tid,
						     PERFGATE_CALL_WAKEUP };
		perf_sample_data_init(&data, 0, waker->waited_ns);
		pg_label_output(helper, &data, regs, path);
	}
	pg_path_put();
}

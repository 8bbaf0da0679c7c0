// SPDX-License-Identifier: GPL-2.0-only
/*
 * What tallies put into a profile: the time in a sample's label, and samples of their own for waits and
 * for the calls that samples have hit. Runs with interrupts off, under RCU; the first in NMI too.
 */
#include <linux/sched/task_stack.h>

#include "compat/rcu.h"
#include "core/running.h"
#include "tally/leader.h"
#include "tally/records.h"
#include "tally/waker_records.h"

static bool has_records(struct pg_ledger *ledger)
{
	return ledger && (ledger->tallies->flags & PERFGATE_TALLIES_RECORDS);
}

/* The current task's PERFGATE_PMU_CALLS helper, if it has one that is enabled. */
struct perf_event *pg_records_helper(struct pg_ledger *ledger)
{
	struct perf_event *copy;
	int left = PG_MAX_HELPERS;

	if (!has_records(ledger))
		return NULL;
	pg_for_each_running(copy, PERFGATE_PMU_CALLS) {
		struct pg_event *helper = pg_event_find(copy);

		if (helper && helper->session == ledger->watch->session && !helper->foreign &&
		    pg_copy_task(copy) == ledger->watch->task->task)
			return copy;
		if (!--left) {
			pg_count(ledger->watch->session, missed);
			break;
		}
	}
	return NULL;
}

/* From now on the calls that the thread is in need a record. */
static struct perfgate_call hit(struct pg_ledger *ledger, u32 kind)
{
	u64 since = READ_ONCE(ledger->since_ns);

	if (READ_ONCE(ledger->sampled_ns) != since)
		WRITE_ONCE(ledger->sampled_ns, since);
	return (struct perfgate_call){ since, 0, READ_ONCE(ledger->tid), kind };
}

void pg_records_time_sample(struct pg_session *session, struct pg_task *t, struct pg_path *path)
{
	struct pg_watch *watch = t ? pg_watch_find(t, session) : NULL;
	struct pg_ledger *own = watch ? pg_ledger_of(watch) : NULL, *leader = NULL;
	bool known;

	if (!has_records(own))
		return;
	if (!READ_ONCE(own->leads) && path->size)
		leader = pg_leader_of_path(watch, &known);
	path->call = leader ? hit(leader, PERFGATE_CALL_FOLLOWERS_SAMPLE) :
			      hit(own, PERFGATE_CALL_SAMPLE);
	path->flags |= PERFGATE_LABEL_TIMED;
}

static void spell(struct pg_path *path, const struct pg_node *last)
{
	const struct pg_node *node;
	size_t end = 0;

	for (node = last; node->parent; node = node->parent)
		end += node->length + 1;
	path->size = end;
	for (node = last; node->parent; node = node->parent) {
		end -= node->length + 1;
		memcpy(path->names + end, node->name, node->length + 1);
	}
}

static void write(struct perf_event *helper, struct pg_ledger *ledger, struct pt_regs *regs,
		  u64 period, const struct pg_node *node, struct perfgate_call call)
{
	struct pg_path *path = pg_path_get();
	struct perf_sample_data data;

	if (path) {
		spell(path, node);
		path->call = call;
		path->flags = PERFGATE_LABEL_TIMED;
		perf_sample_data_init(&data, 0, period);
		pg_waker_records_output(helper, &data, regs, path, ledger);
	}
	pg_path_put();
}

/* For a call of the current task's. */
void pg_records_write_call(struct pg_ledger *ledger, struct pg_node *node, u64 start_ns, u64 length)
{
	struct perf_event *helper = pg_records_helper(ledger);

	if (helper && !pg_attr(helper)->exclude_user)
		write(helper, ledger, task_pt_regs(current), length, node,
		      (struct perfgate_call){ start_ns, length, ledger->tid, PERFGATE_CALL_END });
}

/* The helper's exclusions are what the kernel checked its owner's rights against. */
static noinline void write_wait(struct perf_event *helper, struct pg_ledger *ledger, int kind)
{
	struct perfgate_call call = hit(ledger, PERFGATE_CALL_WAIT + kind);
	struct pt_regs here = {}, *regs = &here;

	if (!pg_attr(helper)->exclude_kernel)
		perf_fetch_caller_regs(regs);
	else if (!pg_attr(helper)->exclude_user && current->mm)
		regs = task_pt_regs(current);
	else
		return;
	write(helper, ledger, regs, ledger->waited_ns[kind], ledger->waited_in, call);
}

/* perf is starting a helper, as it does when its task gets a CPU: its stack is still that of the wait. */
void pg_records_write_wait(struct perf_event *helper)
{
	int kind = pg_attr(helper)->config - PERFGATE_PMU_WAITS;
	struct pg_ledger *ledger;
	struct pg_watch *watch;
	struct pg_event *weak;
	struct pg_task *t;

	pg_rcu_enter();
	weak = pg_event_find(helper);
	t = weak && !weak->foreign && pg_copy_task(helper) == current ? pg_task_find(current) :
									NULL;
	watch = t ? pg_watch_find(t, weak->session) : NULL;
	ledger = watch ? pg_ledger_of(watch) : NULL;
	if (has_records(ledger) && ledger->waited_ns[kind]) {
		write_wait(helper, ledger, kind);
		ledger->waited_ns[kind] = 0;
	}
	pg_rcu_leave();
}

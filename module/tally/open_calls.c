// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tells a profiler which calls its threads are in. Task context, in the session's own ioctl, so that no
 * ledger can be freed meanwhile. Each is read under its lock.
 */
#include <linux/pid_namespace.h>

#include "tally/ledger.h"
#include "tally/open_calls.h"

/* While the ledger has a watch, the lock keeps its task from being freed. */
static void describe(struct pg_ledger *ledger, u64 now, struct perfgate_open_calls *out)
{
	struct pg_watch *watch = ledger->watch;
	unsigned int i, visits = 0;

	for (i = 0; i <= ledger->depth && out->count < ARRAY_SIZE(out->call); i++) {
		struct pg_ledger_level *level = &ledger->levels[i];
		struct perfgate_open_call *call = &out->call[out->count];

		visits += level->is_visit;
		if (level->kind < (level->is_visit ? PG_LEVEL_VISIT : PG_LEVEL_PARTIAL) ||
		    pg_ledger_time_in(ledger, i, now) <= out->age_ns)
			continue;
		call->start_ns = level->start_ns;
		call->path = level->row->node->id;
		call->is_span = level->is_visit;
		if (visits && visits <= ledger->nr_visits)
			call->span = ledger->visits->stack[visits - 1].call;
		out->count++;
	}
	if (!out->count)
		return;
	out->pid = task_tgid_nr_ns(watch->task->task, ns_of_pid(watch->session->creator));
	out->tid = ledger->tid;
	if (!ledger->waiting)
		return;
	out->wait_ns = ledger->left_ns;
	out->wait_path = ledger->waiting->node->id;
	out->wait_kind = ledger->blocked ? PERFGATE_WAIT_BLOCKED : PERFGATE_WAIT_PREEMPTED;
}

int pg_open_calls_next(struct pg_session *session, struct perfgate_open_calls *out)
{
	struct pg_tallies *tallies = READ_ONCE(session->tallies);
	u64 age_ns = out->age_ns, now = ktime_get_mono_fast_ns();
	u32 index = out->cursor;
	struct pg_ledger *ledger;

	memset(out, 0, sizeof(*out));
	out->age_ns = age_ns;
	while (tallies && !out->count && (ledger = xa_load(&tallies->ledgers, ++index))) {
		rcu_read_lock();
		raw_spin_lock_irq(&ledger->lock);
		if (ledger->watch && !ledger->exited)
			describe(ledger, now, out);
		raw_spin_unlock_irq(&ledger->lock);
		rcu_read_unlock();
		cond_resched();
	}
	out->cursor = index;
	return out->count ? 0 : -ENOENT;
}

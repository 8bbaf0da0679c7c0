// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts a session's moves, and notes the first one and the processes that opened a gate.
 * Runs in the task that moved, in any context, under RCU.
 */
#include <linux/pid_namespace.h>

#include "compat/rcu.h"
#include "gate/moves.h"

void pg_moves_note_first(struct pg_session *session, bool idle)
{
	u64 utime = READ_ONCE(current->signal->utime);
	struct task_struct *thread;

	if (!test_and_clear_bit(PG_UNUSUAL_UNHEARD, &session->unusual))
		return;
	pg_for_each_thread(current, thread)
		utime += READ_ONCE(thread->utime);
	WRITE_ONCE(session->moves.before_first_call_ns, utime);
	WRITE_ONCE(session->moves.idle_first_call, idle);
}

static bool is_opener(struct pg_moves *moves, pid_t tgid)
{
	/* Pairs with name_opener(). */
	unsigned int i = smp_load_acquire(&moves->nr_openers);

	while (i--) {
		if (moves->opener_tgids[i] == tgid)
			return true;
	}
	return false;
}

static void name_opener(struct pg_session *session)
{
	struct pg_moves *moves = &session->moves;
	struct perfgate_opener opener = {};
	unsigned long flags;

	if (READ_ONCE(moves->more_openers) || is_opener(moves, current->tgid))
		return;
	opener.pid = task_tgid_nr_ns(current, ns_of_pid(session->creator));
	/* get_task_comm() may take a lock; a name that is torn by a rename does no harm. */
	strscpy_pad(opener.comm, current->group_leader->comm, sizeof(opener.comm));

	flags = pg_session_lock(session);
	if (moves->nr_openers == PERFGATE_MAX_OPENERS) {
		WRITE_ONCE(moves->more_openers, true);
	} else if (!is_opener(moves, current->tgid)) {
		moves->opener_tgids[moves->nr_openers] = current->tgid;
		moves->openers[moves->nr_openers] = opener;
		/* Pairs with is_opener(), which also runs without the lock. */
		smp_store_release(&moves->nr_openers, moves->nr_openers + 1);
	}
	pg_session_unlock(session, flags);
}

void pg_moves_name_opener(struct pg_watch *watch)
{
	name_opener(watch->session);
	watch->named = true;
}

void pg_moves_report_openers(struct pg_session *session, struct perfgate_openers *out)
{
	unsigned long flags = pg_session_lock(session);

	out->count = session->moves.nr_openers;
	out->more = session->moves.more_openers;
	memcpy(out->opener, session->moves.openers, sizeof(out->opener));
	pg_session_unlock(session, flags);
}

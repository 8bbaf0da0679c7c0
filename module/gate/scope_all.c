// SPDX-License-Identifier: GPL-2.0-only
/*
 * Scope all. Each process has a vote, and the session's one gate is open while any vote is.
 * Votes change in any context under session->lock. The task that moved the gate switches the events
 * afterwards, under session->mutex, between pg_all_begin_switch() and pg_all_end_switch().
 */
#include "core/work.h"
#include "gate/scope_all.h"

/* Until the first vote, the start decides, or else names do. */
static void decide(struct pg_session *session)
{
	const struct pg_settings *settings = &session->settings;
	struct pg_scope_all *all = &session->all;
	bool open = all->voted ? all->open_votes :
				 settings->start_open || (all->inside && !settings->ignores_names);

	WRITE_ONCE(all->open, open && (all->inside || !settings->nr_selected));
}

/* Call while the session has no watch. */
void pg_all_reset(struct pg_session *session)
{
	session->all.voted = false;
	session->all.open_votes = 0;
	session->all.inside = 0;
	decide(session);
}

void pg_all_vote(struct pg_session *session, enum pg_state old, enum pg_state state)
{
	struct pg_scope_all *all = &session->all;

	lockdep_assert_held(&session->lock);
	WRITE_ONCE(all->open_votes, all->open_votes + (state == PG_OPEN) - (old == PG_OPEN));
	WRITE_ONCE(all->voted, all->voted || state != PG_UNSET);
	decide(session);
}

void pg_all_count_inside(struct pg_session *session, int threads)
{
	lockdep_assert_held(&session->lock);
	session->all.inside += threads;
	decide(session);
}

/* After a vote, in a session with switched events. Returns what the task has to do for it. */
unsigned long pg_all_follow_up(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;

	/* Pairs with pg_all_end_switch(). */
	if (smp_load_acquire(&session->all.applied) ==
	    (READ_ONCE(session->all.open) ? PG_OPEN : PG_CLOSED))
		return 0;
	WRITE_ONCE(watch->must_switch, true);
	return PG_TODO_SESSIONS;
}

/* Returns a reference to a session whose events the current task has yet to switch, or NULL. */
struct pg_session *pg_all_get_unswitched(struct pg_task *t)
{
	struct pg_session *session = NULL;
	struct pg_watch *watch;

	rcu_read_lock();
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		if (READ_ONCE(watch->must_switch) && refcount_inc_not_zero(&watch->session->refs)) {
			WRITE_ONCE(watch->must_switch, false);
			session = watch->session;
			break;
		}
	}
	rcu_read_unlock();
	return session;
}

/* Fixes the state that switched events are to take. Returns 1 to open, -1 to close, or 0. */
int pg_all_begin_switch(struct pg_session *session)
{
	bool open;
	int change;

	lockdep_assert_held(&session->mutex);
	WRITE_ONCE(session->all.applied, PG_UNSET);
	/* Pairs with pg_override_follow_up(): that sees nothing applied, or this sees its vote. */
	smp_mb();
	open = READ_ONCE(session->all.open);
	change = open - session->all.switch_open;
	WRITE_ONCE(session->all.switch_open, open);
	return change;
}

void pg_all_end_switch(struct pg_session *session)
{
	/* Pairs with pg_all_follow_up(), whose task returns at once if it finds its state applied. */
	smp_store_release(&session->all.applied, session->all.switch_open ? PG_OPEN : PG_CLOSED);
}

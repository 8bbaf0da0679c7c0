// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts a program's mistakes with spans, and its regions that ended out of order.
 * Runs in the work of the task that made them. The name is under pg_tasks_lock.
 */
#include "gate/cpu_wide.h"
#include "gate/hearing.h"
#include "region/misuse.h"
#include "region/path.h"

/* @name is that of a region which was overtaken, or NULL for a span. */
static void tell(struct pg_session *session, const char *name)
{
	if (!name) {
		pg_count(session, misused_spans);
		return;
	}
	pg_count(session, overtaken_regions);
	if (READ_ONCE(session->overtaken_name[0]) || !pg_path_may_read_current(session))
		return;
	raw_spin_lock_irq(&pg_tasks_lock);
	if (!session->overtaken_name[0]) {
		/* The look above takes no lock, and is made again under it. */
		data_race(strscpy(session->overtaken_name, name, sizeof(session->overtaken_name)));
	}
	raw_spin_unlock_irq(&pg_tasks_lock);
}

static void tell_all(struct pg_task *t, const char *name)
{
	struct pg_session *session;
	struct pg_watch *watch;

	rcu_read_lock();
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		if (pg_hears_spans(watch->session))
			tell(watch->session, name);
	}
	list_for_each_entry_rcu(session, &pg_cpu_wide_sessions, in_cpu_wide) {
		if (pg_hears_spans(session) && !pg_watch_find(t, session) &&
		    pg_cpu_wide_covers_current(session))
			tell(session, name);
	}
	rcu_read_unlock();
}

void pg_misuse_note_span(struct pg_task *t)
{
	tell_all(t, NULL);
}

void pg_misuse_note_overtaken(struct pg_task *t, unsigned long address)
{
	char name[PERFGATE_MAX_NAME + 1] = "";

	if (strncpy_from_user(name, (const char __user *)address, PERFGATE_MAX_NAME) < 0)
		name[0] = '\0';
	tell_all(t, name);
}

void pg_misuse_report(struct pg_session *session, struct perfgate_stats *out)
{
	lockdep_assert_held(&pg_tasks_lock);
	memcpy(out->overtaken_name, session->overtaken_name, sizeof(out->overtaken_name));
}

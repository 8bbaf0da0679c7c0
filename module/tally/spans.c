// SPDX-License-Identifier: GPL-2.0-only
/*
 * A span as a call: one of its path's open ones from its beginning, and in a row of the thread that ends it.
 * Runs in that thread's work, with a copy of the span whose path has been checked.
 */
#include "tally/ledger.h"
#include "tally/spans.h"
#include "tally/unended.h"
#include "tally/update.h"
#include "tally/visits.h"
#include "tally/withheld.h"

#define BUSY_MASK (U64_MAX >> PERFGATE_SPAN_THREAD_BITS)

/* The watch's ledger, if its session may know of the current task's spans. Needs RCU. */
static struct pg_ledger *ledger_of(struct pg_watch *watch)
{
	struct pg_ledger *ledger = pg_ledger_of(watch);

	return ledger && pg_path_may_read_current(watch->session) ? ledger : NULL;
}

static bool is_selected(struct pg_ledger *ledger, struct pg_node *node)
{
	return node->selected || !ledger->watch->session->settings.nr_selected;
}

/* NULL if the span's path is not selected, or if something is lacking. */
static struct pg_row *find_row(struct pg_ledger *ledger, const struct perfgate_span_data *span,
			       bool ends, struct pg_lack *lack)
{
	struct pg_row *row = pg_store_find_row(ledger, span->path, span->path_size, lack);

	if (!row || !is_selected(ledger, row->node))
		return NULL;
	if (!ends && !pg_unended_find(ledger->tallies, row->node))
		pg_lack(lack, PG_LACKS_UNENDED, ledger, row->node);
	else if (ends && !row->histogram)
		pg_lack(lack, PG_LACKS_HISTOGRAM, ledger, row->node);
	else if (ends && !ledger->withheld && (ledger->tallies->flags & PERFGATE_TALLIES_RECORDS))
		pg_lack(lack, PG_LACKS_WITHHELD, ledger, NULL);
	else
		return row;
	return NULL;
}

/* Returns a reference to the first session that lacks something. */
static struct pg_session *get_lacking(struct pg_task *t, const struct perfgate_span_data *span,
				      bool ends, struct pg_lack *lack)
{
	struct pg_watch *watch;

	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_ledger *ledger = ledger_of(watch);

		lack->what = PG_LACKS_NOTHING;
		if (ledger)
			find_row(ledger, span, ends, lack);
		if (lack->what && pg_store_is_starved(ledger->tallies))
			pg_count(watch->session, untallied_calls);
		else if (lack->what && refcount_inc_not_zero(&watch->session->refs))
			return watch->session;
	}
	return NULL;
}

static void prepare(struct pg_task *t, const struct perfgate_span_data *span, bool ends)
{
	struct pg_session *session;
	struct pg_lack lack;
	int failures = 0;

	do {
		rcu_read_lock();
		session = get_lacking(t, span, ends, &lack);
		rcu_read_unlock();
		if (session) {
			failures += !pg_update_provide(session, t, &lack);
			pg_session_put(session);
		}
	} while (session && failures < PG_MAX_FAILURES);
}

/* A span is a name, so an unset gate is open for it. */
static bool is_measuring(struct pg_ledger *ledger)
{
	pg_ledger_read_counters(ledger);
	return pg_gate_setting(ledger->watch->session, ledger->watch->task) != PG_CLOSED &&
	       pg_ledger_is_enabled(ledger);
}

static bool is_anyone_measuring(struct pg_task *t)
{
	struct pg_watch *watch;
	bool measuring = false;

	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_ledger *ledger = ledger_of(watch);

		if (!ledger || measuring)
			continue;
		raw_spin_lock_irq(&ledger->lock);
		measuring = is_measuring(ledger);
		raw_spin_unlock_irq(&ledger->lock);
	}
	return measuring;
}

/* The span has one flag for all sessions, so all count it if one does. Its time starts after this. */
void pg_spans_begin(struct pg_task *t, struct perfgate_span_data *span)
{
	struct pg_watch *watch;
	struct pg_lack lack;

	prepare(t, span, false);
	rcu_read_lock();
	span->flags |= is_anyone_measuring(t) ? PERFGATE_SPAN_COUNTED : 0;
	span->begun_ns = ktime_get_mono_fast_ns();
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_ledger *ledger = ledger_of(watch);
		struct pg_row *row = ledger ? find_row(ledger, span, false, &lack) : NULL;

		if (!row || !(span->flags & PERFGATE_SPAN_COUNTED))
			continue;
		local_irq_disable();
		pg_unended_count(pg_unended_find(ledger->tallies, row->node), 1, span->begun_ns);
		local_irq_enable();
	}
	rcu_read_unlock();
}

static unsigned int threads_in(const struct perfgate_span_data *span)
{
	return span->inside & (BIT(PERFGATE_SPAN_THREAD_BITS) - 1);
}

static u64 suspended_in(const struct perfgate_span_data *span, u64 length, u64 now)
{
	u64 busy = (span->inside >> PERFGATE_SPAN_THREAD_BITS) + (threads_in(span) ? now : 0);

	busy &= BUSY_MASK;
	/* A thread that came just after @now makes it a little less than 0. */
	return busy > BUSY_MASK - NSEC_PER_SEC ? length : length - min(busy, length);
}

static void add_call(struct pg_ledger *ledger, struct pg_row *row, struct perfgate_span_data *span,
		     u64 now)
{
	struct pg_unended *unended = pg_unended_find(ledger->tallies, row->node);
	u64 began_ns = READ_ONCE(ledger->tallies->began_ns);
	bool counted = span->begun_ns >= began_ns && (span->flags & PERFGATE_SPAN_COUNTED);
	u64 seen_ns = max(began_ns, READ_ONCE(ledger->watch->session->enabled_ns));
	bool whole = counted || span->begun_ns >= seen_ns;
	u64 start_ns = whole ? span->begun_ns : seen_ns;
	u64 length = max_t(s64, now - start_ns, 0);

	if (counted && unended)
		pg_unended_count(unended, -1, start_ns);
	if (!counted && !is_measuring(ledger) && ledger->closed_ns <= start_ns)
		return;
	row->sums.calls++;
	row->sums.total_ns += length;
	row->spans.calls++;
	/* It has not counted a stay that began with no profiler, so its time cannot be divided. */
	if (!whole) {
		row->sums.unfinished++;
		row->spans.early_ns += length;
		return;
	}
	span->call.suspended_ns = suspended_in(span, length, now);
	row->spans.total_ns += length;
	row->spans.suspended_ns += span->call.suspended_ns;
	pg_ledger_add_duration(ledger, row, start_ns, length);
	if (ledger->withheld)
		pg_withheld_end_span(ledger, row, span, length);
}

/* Returns how many visits it had in any one session. */
static unsigned int outlast(struct pg_task *t, unsigned long address, u64 now)
{
	struct pg_watch *watch;
	unsigned int found = 0;

	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_ledger *ledger = pg_ledger_of(watch);

		if (!ledger)
			continue;
		raw_spin_lock_irq(&ledger->lock);
		if (ledger->watch == watch)
			found = max(found, pg_visits_outlast(ledger, address, now));
		raw_spin_unlock_irq(&ledger->lock);
	}
	return found;
}

/* Other threads are looked for only if the span says that some are in it. */
static void stop_visits(struct pg_task *t, unsigned int threads, unsigned long address, u64 now)
{
	unsigned int found = outlast(t, address, now);
	struct pg_marker *marker;

	hlist_for_each_entry_rcu(marker, &t->process->markers, in_process) {
		struct pg_task *owner = READ_ONCE(marker->owner);

		if (found >= threads)
			break;
		if (owner && owner != t)
			found += outlast(owner, address, now);
	}
}

void pg_spans_end(struct pg_task *t, struct perfgate_span_data *span, unsigned long address)
{
	u64 now = ktime_get_mono_fast_ns();
	struct pg_watch *watch;
	struct pg_lack lack;

	rcu_read_lock();
	stop_visits(t, threads_in(span), address, now);
	rcu_read_unlock();
	prepare(t, span, true);
	rcu_read_lock();
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_ledger *ledger = ledger_of(watch);
		struct pg_row *row = ledger ? find_row(ledger, span, true, &lack) : NULL;

		if (!row)
			continue;
		raw_spin_lock_irq(&ledger->lock);
		add_call(ledger, row, span, now);
		raw_spin_unlock_irq(&ledger->lock);
	}
	rcu_read_unlock();
}

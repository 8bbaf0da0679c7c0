// SPDX-License-Identifier: GPL-2.0-only
/*
 * What tallies put into a profile: the time in a sample's label, and samples of their own for waits and
 * for the calls that are hit or notable. Runs with interrupts off, under RCU; the first in NMI too.
 */
#include <linux/pid_namespace.h>
#include <linux/sched/task_stack.h>

#include "compat/rcu.h"
#include "core/running.h"
#include "region/pairs.h"
#include "tally/leader.h"
#include "tally/notable.h"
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

static void hit_id(struct pg_tallies *tallies, u64 id, u64 now)
{
	struct pg_span_hit *hit = &tallies->hits[id % PG_HIT_SPANS];
	u64 old;

	if (!id || READ_ONCE(hit->id) == id)
		return;
	old = xchg(&hit->id, id);
	if (old && old != id)
		WRITE_ONCE(hit->lost_ns, now);
}

/* Whether a span that is ending has been hit, or may have been and has lost its place to another. */
bool pg_records_take_hit(struct pg_tallies *tallies, const struct perfgate_span_data *span)
{
	struct pg_span_hit *hit = &tallies->hits[span->call.id % PG_HIT_SPANS];

	return span->call.id && (cmpxchg64(&hit->id, span->call.id, 0) == span->call.id ||
				 READ_ONCE(hit->lost_ns) >= span->begun_ns);
}

/* Of the calls that the thread is in, those that it was in at @time need a record. */
static void hit_origin(struct pg_session *session, struct task_struct *task, u64 time)
{
	struct pg_task *t = pg_task_find(task);
	struct pg_watch *watch = t ? pg_watch_find(t, session) : NULL;
	struct pg_ledger *ledger = watch ? pg_ledger_of(watch) : NULL;
	u64 sampled_ns = ledger ? READ_ONCE(ledger->sampled_ns) : U64_MAX;

	if (sampled_ns < time)
		cmpxchg64(&ledger->sampled_ns, sampled_ns, time);
}

/*
 * Makes the path's span a part of its label. The program has written that, with the id of the thread in
 * its own namespace. With @hits, the calls around the span need a record from now on, and so does
 * the span unless it has ended.
 */
static void add_span(struct pg_path *path, struct pg_session *session, bool hits, bool has_ended)
{
	struct perfgate_span_call *span = &path->span.call;
	struct pid_namespace *ns = task_active_pid_ns(current), *seen = ns_of_pid(session->creator);
	struct pid *origin = ns ? find_pid_ns(span->origin_tid, ns) : NULL;
	struct task_struct *task = pid_task(origin, PIDTYPE_PID);
	bool is_sibling = task && same_thread_group(task, current);
	u64 now = ktime_get_mono_fast_ns();

	if (ns != seen)
		span->origin_tid = is_sibling ? pid_nr_ns(origin, seen) : 0;
	span->levels = min(span->levels, path->levels);
	span->outer_levels = min(span->outer_levels, span->levels);
	span->suspended_ns = has_ended ? span->suspended_ns : 0;
	span->has_ended = has_ended;
	span->pad = 0;
	path->flags |= PERFGATE_LABEL_SPAN;
	if (!hits)
		return;
	if (!has_ended)
		hit_id(session->tallies, span->id, now);
	hit_id(session->tallies, span->outer_id, now);
	if (is_sibling)
		hit_origin(session, task, min(span->origin_ns, now));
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
	if (unlikely(path->in_span))
		add_span(path, session, true, false);
}

static void spell(struct pg_path *path, const struct pg_node *last)
{
	const struct pg_node *node;
	size_t end = 0;

	for (node = last; node->parent; node = node->parent)
		end += node->length + 1;
	path->size = end;
	path->levels = last->levels;
	for (node = last; node->parent; node = node->parent) {
		end -= node->length + 1;
		memcpy(path->names + end, node->name, node->length + 1);
	}
}

/* The span that the ledger's innermost level with that path is in, or NULL. */
static const struct perfgate_span_call *span_around(struct pg_ledger *ledger,
						    const struct pg_node *node)
{
	unsigned int depth = ledger->depth, visits = ledger->nr_visits;

	for (; visits && ledger->levels[depth].row->node != node; depth--)
		visits -= ledger->levels[depth].is_visit;
	return visits ? &ledger->visits->stack[visits - 1].call : NULL;
}

/* What a label of the module's own says. */
struct record {
	const struct pg_node *node;
	struct perfgate_call call;
	const struct perfgate_span_call *span; /* may be NULL, as may the note */
	const struct perfgate_note *note;
	bool ends_span;
};

static void write(struct perf_event *helper, struct pg_ledger *ledger, struct pt_regs *regs,
		  u64 period, const struct record *record)
{
	struct pg_path *path = pg_path_get();
	struct perf_sample_data data;

	if (!path)
		goto put;
	spell(path, record->node);
	path->call = record->call;
	path->note = record->note;
	path->flags = PERFGATE_LABEL_TIMED |
		      (record->note && record->note->text[0] ? PERFGATE_LABEL_NOTE : 0);
	if (record->span) {
		path->span.call = *record->span;
		add_span(path, ledger->watch->session,
			 record->ends_span || record->call.kind != PERFGATE_CALL_END,
			 record->ends_span);
	}
	perf_sample_data_init(&data, 0, period);
	pg_waker_records_output(helper, &data, regs, path, ledger);
put:
	pg_path_put();
}

static void write_end(struct pg_ledger *ledger, struct record *record, u64 start_ns, u64 length)
{
	struct perf_event *helper = pg_records_helper(ledger);

	record->call = (struct perfgate_call){ start_ns, length, ledger->tid, PERFGATE_CALL_END };
	if (helper && !pg_attr(helper)->exclude_user)
		write(helper, ledger, task_pt_regs(current), length, record);
}

/* For a call of the current task's, which its row has just counted. */
void pg_records_end_call(struct pg_ledger *ledger, struct pg_ledger_level *level, u64 length)
{
	struct record record = { level->row->node };

	if (!has_records(ledger))
		return;
	if (pg_rarity_of(level->row, level->start_ns, length) == PG_NOTABLE)
		record.note = pg_pairs_note(ledger->watch, record.node->name);
	else if (READ_ONCE(ledger->sampled_ns) < level->start_ns)
		return;
	if (level != ledger->levels)
		record.span = span_around(ledger, record.node);
	write_end(ledger, &record, level->start_ns, length);
}

void pg_records_end_span(struct pg_ledger *ledger, const struct pg_span_end *end)
{
	struct record record = {
		.node = end->row->node, .span = &end->call, .note = &end->note, .ends_span = true
	};

	write_end(ledger, &record, end->start_ns, end->length);
}

/* The helper's exclusions are what the kernel checked its owner's rights against. */
static noinline void write_wait(struct perf_event *helper, struct pg_ledger *ledger, int kind)
{
	struct record record = { ledger->waited_in, hit(ledger, PERFGATE_CALL_WAIT + kind),
				 span_around(ledger, ledger->waited_in) };
	struct pt_regs here = {}, *regs = &here;

	if (!pg_attr(helper)->exclude_kernel)
		perf_fetch_caller_regs(regs);
	else if (!pg_attr(helper)->exclude_user && current->mm)
		regs = task_pt_regs(current);
	else
		return;
	write(helper, ledger, regs, ledger->waited_ns[kind], &record);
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

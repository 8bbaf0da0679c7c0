// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which context a sample interrupted, and which sink takes it. A sink belongs to one sampling event
 * of its own session, its source. Linked under session->mutex; looked up in NMI, under RCU.
 */
#include "compat/perf.h"
#include "context.h"
#include "pmu.h"

/* By PMU: the kernel rewrites attr.type. */
enum pg_entry pg_context_entry_of(struct perf_event *root)
{
	if (pg_is_clock(root))
		return PG_ENTRY_INTERRUPT;
	if (root->tp_event)
		return root->tp_event->flags & TRACE_EVENT_FL_KPROBE ? PG_ENTRY_PROBE :
								       PG_ENTRY_CALL;
	return root->attr.type == PERF_TYPE_SOFTWARE ? PG_ENTRY_CALL : PG_ENTRY_PROBE;
}

/* The sample's own interrupt is in the preempt count too. An NMI adds a level of both kinds. */
unsigned int pg_context_now(enum pg_entry entry)
{
	unsigned int count = preempt_count();

	if (entry != PG_ENTRY_CALL && (count & NMI_MASK))
		count -= NMI_OFFSET + HARDIRQ_OFFSET;
	else if (entry == PG_ENTRY_INTERRUPT && (count & HARDIRQ_MASK))
		count -= HARDIRQ_OFFSET;

	if (count & NMI_MASK)
		return PERFGATE_CONTEXT_NMI;
	if (count & HARDIRQ_MASK)
		return PERFGATE_CONTEXT_HARDIRQ;
	return in_serving_softirq() ? PERFGATE_CONTEXT_SOFTIRQ : PERFGATE_CONTEXT_PROCESS;
}

static bool is_sink(struct perf_event *root)
{
	return pg_pmu_is_helper(root) && root->attr.config >= PERFGATE_PMU_SINK;
}

static u8 sink_bit(struct perf_event *sink)
{
	return BIT(sink->attr.config - PERFGATE_PMU_SINK);
}

static bool have_same_target(struct pg_event *a, struct pg_event *b)
{
	return a->root->hw.target == b->root->hw.target && a->cgroup == b->cgroup;
}

/* Call when an event has joined. One that is left without a sink is reported as unsplit. */
void pg_context_link(struct pg_event *weak)
{
	struct xarray *latest = &weak->session->latest_sources;
	struct perf_event *root = weak->root;
	struct pg_event *source;

	lockdep_assert_held(&weak->session->mutex);
	if (!(weak->session->sampling & PERFGATE_SAMPLING_SPLIT))
		return;
	weak->target_key =
		(unsigned long)(root->hw.target ? root->hw.target->pid : 0) << 32 | (root->cpu + 1);
	source = xa_load(latest, weak->target_key);

	if (is_sink(root)) {
		/* A second sink for a context belongs to an event that is not open on this CPU. */
		if (source && have_same_target(source, weak) && !(source->sinks & sink_bit(root))) {
			WRITE_ONCE(weak->source_id, source->id);
			WRITE_ONCE(source->sinks, source->sinks | sink_bit(root));
			source->was_split = true;
		}
	} else if (!pg_event_is_passive(root) && weak->role == PERFGATE_ROLE_WEAK) {
		/* Replacing an entry needs no memory, so a failure leaves no older source there. */
		xa_store(latest, weak->target_key, weak, GFP_KERNEL_ACCOUNT);
	}
}

void pg_context_unlink(struct pg_event *weak)
{
	struct pg_event *source;

	/* perf may close a sink, and open it again with other attributes. */
	rcu_read_lock();
	source = weak->source_id ? pg_event_by_id(weak->source_id) : NULL;
	if (source && source->session == weak->session)
		WRITE_ONCE(source->sinks, source->sinks & ~sink_bit(weak->root));
	rcu_read_unlock();
	xa_cmpxchg(&weak->session->latest_sources, weak->target_key, weak, NULL, GFP_KERNEL);
}

/*
 * The copy that is running on this CPU, and not the root: the kernel gives no user call chain
 * through the event of another task.
 */
struct perf_event *pg_context_sink(struct pg_event *source, unsigned int context)
{
	struct perf_event *copy;
	int seen = 0;

	pg_pmu_for_each_running(copy, PERFGATE_PMU_SINK + context) {
		struct pg_event *sink = pg_event_find(copy);

		if (++seen > PG_MAX_HELPERS) {
			pg_stats_miss(source->session);
			break;
		}
		if (sink && READ_ONCE(sink->source_id) == source->id &&
		    sink->session == source->session)
			return copy;
	}
	return NULL;
}

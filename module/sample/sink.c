// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sinks: helpers that take one context's samples from a sampling event of their session, their source.
 * Linked under session->mutex; looked up in NMI, under RCU.
 */
#include "core/running.h"
#include "sample/sink.h"

static bool is_sink(struct perf_event *root)
{
	return pg_is_helper(root) &&
	       pg_attr(root)->config - PERFGATE_PMU_SINK < PERFGATE_NR_CONTEXTS;
}

static u8 sink_bit(struct perf_event *sink)
{
	return BIT(pg_attr(sink)->config - PERFGATE_PMU_SINK);
}

static bool have_same_target(struct pg_event *a, struct pg_event *b)
{
	return pg_target_of(a->root) == pg_target_of(b->root) && a->cgroup == b->cgroup;
}

/* Call when an event has joined. One that is left without a sink is reported as unsplit. */
void pg_sink_link(struct pg_event *weak)
{
	struct xarray *latest = &weak->session->latest_sources;
	struct perf_event *root = weak->root;
	struct task_struct *target = pg_target_of(root);
	struct pg_event *source;

	lockdep_assert_held(&weak->session->mutex);
	if (!(weak->session->settings.sampling & PERFGATE_SAMPLING_SPLIT))
		return;
	weak->target_key = (unsigned long)(target ? target->pid : 0) << 32 | (pg_cpu_of(root) + 1);
	source = xa_load(latest, weak->target_key);

	if (is_sink(root)) {
		/* A second sink for a context belongs to an event that is not open on this CPU. */
		if (source && have_same_target(source, weak) && !(source->sinks & sink_bit(root))) {
			WRITE_ONCE(weak->source_id, source->id);
			WRITE_ONCE(source->sinks, source->sinks | sink_bit(root));
			source->was_split = true;
		}
	} else if (!pg_is_passive(root) && weak->role == PERFGATE_ROLE_WEAK) {
		/* Replacing an entry needs no memory, so a failure leaves no older source there. */
		xa_store(latest, weak->target_key, weak, GFP_KERNEL_ACCOUNT);
	}
}

void pg_sink_unlink(struct pg_event *weak)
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
struct perf_event *pg_sink_find(struct pg_event *source, unsigned int context)
{
	struct perf_event *copy;
	int seen = 0;

	pg_for_each_running(copy, PERFGATE_PMU_SINK + context) {
		struct pg_event *sink = pg_event_find(copy);

		if (++seen > PG_MAX_HELPERS) {
			pg_count(source->session, missed);
			break;
		}
		if (sink && READ_ONCE(sink->source_id) == source->id &&
		    sink->session == source->session)
			return copy;
	}
	return NULL;
}

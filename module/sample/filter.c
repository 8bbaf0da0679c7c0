// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gates a sampling event by standing in for its overflow handler; the event itself keeps running.
 * The handler runs in NMI, under RCU alone. It is put in and taken out under the root's child_mutex.
 */
#include <linux/cpu.h>

#include "compat/bpf.h"
#include "compat/pmu.h"
#include "compat/rcu.h"
#include "gate/state.h"
#include "gate/trigger.h"
#include "sample/context.h"
#include "sample/filter.h"
#include "sample/scale.h"
#include "sample/sink.h"

/* The two handlers that the kernel gives a profiler's events, by attr.write_backward. */
static perf_overflow_handler_t originals[2] __ro_after_init;

static void output(struct perf_event *copy, struct perf_sample_data *data, struct pt_regs *regs)
{
	originals[pg_attr(copy)->write_backward](copy, data, regs);
}

/* A driver prepares a sample for its own event's layout, so another layout needs a fresh one. */
static noinline void output_afresh(struct perf_event *sink, struct perf_sample_data *data,
				   struct pt_regs *regs)
{
	struct perf_sample_data fresh;

	perf_sample_data_init(&fresh, pg_sample_address(data), pg_sample_period(data));
	output(sink, &fresh, regs);
}

static void emit(struct pg_event *weak, unsigned int context, struct perf_event *copy,
		 struct perf_sample_data *data, struct pt_regs *regs)
{
	struct perf_event *sink =
		READ_ONCE(weak->sinks) & BIT(context) ? pg_sink_find(weak, context) : NULL;

	/* The sink's own exclusions are what the kernel checked its owner's rights against. */
	if (!sink ||
	    (user_mode(regs) ? pg_attr(sink)->exclude_user : pg_attr(sink)->exclude_kernel))
		output(copy, data, regs);
	else if (pg_attr(sink)->sample_type == pg_attr(copy)->sample_type)
		output(sink, data, regs);
	else
		output_afresh(sink, data, regs);
}

static void weigh(struct pg_event *weak, bool keep, struct perf_event *copy,
		  struct perf_sample_data *data)
{
	u64 scaled = pg_scale_period(weak, copy, pg_sample_period(data));

	if (scaled && (pg_attr(copy)->sample_type & PERF_SAMPLE_PERIOD))
		pg_sample_set_period(data, scaled);
	else if (keep)
		pg_count(weak->session, unscaled_samples);
}

/* With settings for sampling: classifies the sample, decides on it, and emits it if it is kept. */
static noinline bool refine(struct pg_event *weak, bool open, struct perf_event *copy,
			    struct perf_sample_data *data, struct pt_regs *regs)
{
	struct pg_session *session = weak->session;
	u64 period = pg_sample_period(data);
	unsigned int context = pg_context_now(weak->entry);
	bool keep = open &&
		    (!session->settings.contexts || (session->settings.contexts & BIT(context)));
	unsigned long flags;

	/* An interrupt could take a helper off this CPU, and then nothing would keep it alive. */
	local_irq_save(flags);
	if ((session->settings.sampling & PERFGATE_SAMPLING_EXTRAPOLATE) && pg_needs_counter(copy))
		weigh(weak, keep, copy, data);
	if (open)
		pg_count(session, context_samples[context]);
	if (keep)
		emit(weak, context, copy, data, regs);
	/* The same sample may go on to other events. */
	pg_sample_set_period(data, period);
	local_irq_restore(flags);
	return keep;
}

static bool gate(struct pg_event *weak, struct perf_event *copy, struct perf_sample_data *data,
		 struct pt_regs *regs)
{
	struct pg_session *session = weak->session;
	/* A wakeup reaches the event of the woken task while the waker is running. */
	bool keep = pg_gate_is_open(session, pg_task_find(pg_copy_task(copy) ?: current));

	if (unlikely(READ_ONCE(session->settings.sampling) | READ_ONCE(session->settings.contexts)))
		keep = refine(weak, keep, copy, data, regs);
	else if (keep)
		output(copy, data, regs);

	if (!keep) {
		pg_count(session, samples_dropped);
		return false;
	}
	pg_count(session, samples_kept);
	if (pg_needs_counter(copy) && pg_is_multiplexed(copy))
		pg_count(session, multiplexed_samples);
	return true;
}

static void filter(struct perf_event *copy, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct pg_event *weak;
	bool kept = false;

	pg_rcu_enter();
	weak = pg_event_find(copy);
	if (unlikely(!weak))
		output(copy, data, regs); /* it has just left its session */
	else if (likely(weak->role == PERFGATE_ROLE_WEAK))
		kept = gate(weak, copy, data, regs);
	else
		pg_trigger_hit(weak, copy, regs);
	pg_rcu_leave();

	/* No SIGIO for a sample that is not there. */
	if (!kept && weak)
		pg_cancel_sigio(copy);
}

/* New copies take the root's handler under this mutex, so none is passed over. */
static void replace(struct perf_event *root, perf_overflow_handler_t old,
		    perf_overflow_handler_t new)
{
	struct perf_event *copy;

	pg_lock_copies(root);
	for_each_copy(copy, root)
		pg_replace_handler(copy, old, new);
	pg_unlock_copies(root);
}

void pg_filter_attach(struct pg_event *weak)
{
	WRITE_ONCE(weak->entry, pg_context_entry_of(weak->root));
	replace(weak->root, originals[pg_attr(weak->root)->write_backward], filter);
}

/* A handler that is still running needs nothing that RCU does not keep for it. */
void pg_filter_detach(struct pg_event *weak)
{
	perf_overflow_handler_t original = originals[pg_attr(weak->root)->write_backward];

	replace(weak->root, filter, original);
	pg_bpf_forget_handler(weak->file, filter, original);
}

/* A profiler's event might have been given another handler, so learn them from events of our own. */
int __init pg_filter_init(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	struct perf_event *event;
	int backward;

	for (backward = 0; backward < ARRAY_SIZE(originals); backward++) {
		attr.write_backward = backward;
		cpu_hotplug_disable();
		event = perf_event_create_kernel_counter(&attr, raw_smp_processor_id(), NULL, NULL,
							 NULL);
		cpu_hotplug_enable();
		if (IS_ERR(event)) {
			pr_err("perfgate: cannot create a software perf event: %pe\n", event);
			return PTR_ERR(event);
		}
		originals[backward] = pg_handler_of(event);
		perf_event_release_kernel(event);
	}
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gates a sampling event by standing in for its overflow handler; the event itself keeps running.
 * The handler runs in NMI, under RCU alone. It is put in and taken out under the root's child_mutex.
 */
#include <linux/cpu.h>

#include "compat/bpf.h"
#include "compat/perf.h"
#include "filter.h"
#include "gate.h"
#include "trigger.h"

/* The two handlers that the kernel gives a profiler's events, by attr.write_backward. */
static perf_overflow_handler_t originals[2] __ro_after_init;

static bool passes(struct pg_session *session, struct perf_event *copy)
{
	/* A wakeup reaches the event of the woken task while the waker is running. */
	struct task_struct *task = pg_copy_task(copy) ?: current;

	if (pg_gate_is_open(session, pg_task_find(task))) {
		this_cpu_inc(session->stats.cpu->samples_kept);
		return true;
	}
	this_cpu_inc(session->stats.cpu->samples_dropped);
	return false;
}

static void filter(struct perf_event *copy, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct pg_event *weak;
	bool keep = true;

	rcu_read_lock();
	weak = pg_event_find(copy);
	if (likely(weak && weak->role == PERFGATE_ROLE_WEAK)) {
		keep = passes(weak->session, copy);
	} else if (weak) {
		pg_trigger_hit(weak, copy, regs);
		keep = false;
	}
	rcu_read_unlock();

	if (keep)
		originals[copy->attr.write_backward](copy, data, regs);
	else if (copy->pending_kill == POLL_IN)
		copy->pending_kill = 0; /* no SIGIO for a sample that is not there */
}

/* New copies take the root's handler under this mutex, so none is passed over. */
static void replace(struct perf_event *root, perf_overflow_handler_t old,
		    perf_overflow_handler_t new)
{
	struct perf_event *copy;

	mutex_lock(&root->child_mutex);
	for_each_copy(copy, root)
		cmpxchg(&copy->overflow_handler, old, new);
	mutex_unlock(&root->child_mutex);
}

void pg_filter_attach(struct pg_event *weak)
{
	replace(weak->root, originals[weak->root->attr.write_backward], filter);
}

/* A handler that is still running needs nothing that RCU does not keep for it. */
void pg_filter_detach(struct pg_event *weak)
{
	perf_overflow_handler_t original = originals[weak->root->attr.write_backward];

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
		originals[backward] = event->overflow_handler;
		perf_event_release_kernel(event);
	}
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Older kernels save an event's handler when a BPF program is attached. Copies inherit the saved
 * one, and detaching puts it back, both outside child_mutex. Task context, under child_mutex.
 */
#include <linux/delay.h>

#include "module/compat/features.h"
#include "bpf.h"
#include "perf.h"

#ifdef PG_HAVE_ORIG_OVERFLOW_HANDLER

/* Returns whether a fork may still be carrying the old value to a new copy. */
static bool restore_both(struct perf_event *root, perf_overflow_handler_t ours,
			 perf_overflow_handler_t original)
{
	struct perf_event *copy;
	bool forking = false;

	mutex_lock(&root->child_mutex);
	for_each_copy(copy, root) {
		cmpxchg(&copy->orig_overflow_handler, ours, original);
		cmpxchg(&copy->overflow_handler, ours, original);
		forking |= pg_may_be_forking(copy);
	}
	mutex_unlock(&root->child_mutex);
	return forking;
}

/* Call once no copy has @ours as its handler. Afterwards none can get it back. */
void pg_bpf_forget_handler(struct file *file, perf_overflow_handler_t ours,
			   perf_overflow_handler_t original)
{
	struct perf_event *root = file->private_data;
	u64 enabled, running;

	/* Wait for an attach that has read the handler: it holds the lock that a read takes. */
	if (file_count(file) > 1)
		perf_event_read_value(root, &enabled, &running);
	if (!READ_ONCE(root->orig_overflow_handler))
		return;

	restore_both(root, ours, original);
	/* A detach takes no lock, and can be preempted between its load and its store. */
	synchronize_rcu_tasks();
	while (restore_both(root, ours, original))
		usleep_range(100, 1000);
}

#else

void pg_bpf_forget_handler(struct file *file, perf_overflow_handler_t ours,
			   perf_overflow_handler_t original)
{
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loading and unloading.
 *
 * The lock order of the whole module, outermost first:
 *
 *   session->mutex                  never two at once
 *     quotas_mutex, close_mutex, locks_mutex, listeners_mutex, table_lock
 *     perf's ctx->mutex
 *       perf's root->child_mutex
 *         pg_tasks_lock             raw, with interrupts off
 *           perf's ctx->lock, a task's pi_lock, a run queue's lock, a timer base's lock
 *             ledger->lock          raw; never two at once
 *               a shared row's lock
 *                 session->lock     raw, and a leaf: a trigger takes it under any lock at all
 *
 * tallies->mutex is taken with none of them held, and pg_tasks_lock inside it.
 */
#include <linux/module.h>

#include "core/output.h"
#include "core/probes.h"
#include "core/stamp.h"
#include "core/watch.h"
#include "core/work.h"
#include "region/path.h"
#include "tally/store.h"
#include "switch/user_enable.h"
#include "sample/pmu.h"
#include "device.h"
#include "dispatch.h"
#include "hooks.h"
#include "lifecycle.h"

static struct pg_pool *const pools[] = { &pg_task_pool,	  &pg_process_pool, &pg_watch_pool,
					 &pg_shared_pool, &pg_frames_pool,  NULL };

static int __init get_memory(void)
{
	int err = pg_paths_init() ?: pg_markers_init() ?: pg_store_init();

	err = err ?: pg_pools_init(pools);
	if (err) {
		pg_store_exit();
		pg_markers_exit();
		pg_paths_exit();
	}
	return err;
}

static void forget_tasks(void)
{
	/* A work that has finished, or a vetoed enable, may be preempted inside the module. */
	synchronize_rcu_tasks();
	pg_lifecycle_forget_tasks();
	rcu_barrier();
	pg_pools_exit();
	pg_store_exit();
	pg_markers_exit();
	pg_paths_exit();
}

static void stop_tracing(void)
{
	pg_work_stop();
	pg_hooks_untrace_tasks();
	forget_tasks();
}

static int __init perfgate_init(void)
{
	int err;

	pg_stamp_init();
	pg_dispatch_init();
	pg_user_enable_init();
	err = pg_output_init();
	if (err)
		return err;
	err = get_memory();
	if (err)
		return err;
	err = pg_hooks_trace_tasks();
	if (err) {
		forget_tasks();
		return err;
	}
	err = pg_lifecycle_find_old_tasks();
	if (err)
		goto untrace;
	err = pg_hooks_probe();
	if (err)
		goto untrace;
	err = pg_pmu_register();
	if (err)
		goto unprobe;
	err = pg_device_register();
	if (!err)
		return 0;

	pg_pmu_unregister();
unprobe:
	pg_probes_unregister();
untrace:
	stop_tracing();
	return err;
}

/* No session is left, so no event has the filter; pg_work_stop() waits for its last runs too. */
static void __exit perfgate_exit(void)
{
	pg_device_unregister();
	pg_pmu_unregister();
	pg_probes_unregister();
	stop_tracing();
}

module_init(perfgate_init);
module_exit(perfgate_exit);

MODULE_DESCRIPTION("Lets a program switch the perf events that its profiler has marked weak");
MODULE_VERSION(PERFGATE_VERSION);
MODULE_LICENSE("GPL");

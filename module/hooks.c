// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where the kernel calls the module. Tracepoints cannot be missed, so memory safety rests on them;
 * a kprobe can be, and that costs only accuracy. Every handler is atomic and runs under RCU.
 */
#include <linux/prctl.h>

#include "compat/arch.h"
#include "compat/rcu.h"
#include "compat/tracepoints.h"
#include "core/probes.h"
#include "core/review_queue.h"
#include "core/traced.h"
#include "core/work.h"
#include "gate/call.h"
#include "gate/deaths.h"
#include "region/left_open.h"
#include "region/registry.h"
#include "tally/enrol.h"
#include "tally/update.h"
#include "tally/withheld.h"
#include "tally/wakers.h"
#include "switch/user_enable.h"
#include "attach/adopt.h"
#include "hooks.h"
#include "lifecycle.h"

static void on_fork(PG_FORK_PARAMETERS)
{
	rcu_read_lock();
	pg_lifecycle_fork(task, flags);
	rcu_read_unlock();
}

static void on_exit(PG_EXIT_PARAMETERS)
{
	rcu_read_lock();
	pg_lifecycle_exit();
	rcu_read_unlock();
}

static void on_free(void *data, struct task_struct *task)
{
	rcu_read_lock();
	pg_lifecycle_free(task);
	rcu_read_unlock();
}

/* In this order, so that no record is made before its end can be seen. */
static struct pg_traced traced[] = {
	{ "sched_process_free", on_free },
	{ "sched_process_exit", on_exit },
	{ "task_newtask", on_fork },
};

int __init pg_hooks_trace_tasks(void)
{
	check_trace_callback_type_sched_process_free(on_free);
	check_trace_callback_type_sched_process_exit(on_exit);
	check_trace_callback_type_task_newtask(on_fork);
	return pg_trace(traced, ARRAY_SIZE(traced));
}

void pg_hooks_untrace_tasks(void)
{
	pg_untrace(traced, ARRAY_SIZE(traced));
}

static void *first_argument(struct pt_regs *regs)
{
	return (void *)regs_get_kernel_argument(regs, 0);
}

static noinline int on_marker_call(unsigned long operation)
{
	struct pg_task *t;

	pg_probe_enter();
	t = pg_task_find(current);
	if (t)
		pg_update_for_marker(t, operation);
	else
		pg_count_lost_task();
	pg_probe_leave();
	return 0;
}

static __always_inline int on_option(struct pt_regs *regs, bool compat)
{
	int option = pg_first_syscall_argument(regs, compat);

	if (option == PR_TASK_PERF_EVENTS_ENABLE)
		return pg_call_enable();
	if (option == PR_TASK_PERF_EVENTS_DISABLE)
		return pg_call_disable();
	return option == PERFGATE_PRCTL ? on_marker_call(pg_second_syscall_argument(regs, compat)) :
					  0;
}

static int on_prctl(struct kprobe *probe, struct pt_regs *regs)
{
	return on_option(regs, false);
}

static int __maybe_unused on_compat_prctl(struct kprobe *probe, struct pt_regs *regs)
{
	return on_option(regs, true);
}

/* A task that is switching its own copies has already decided. */
static __always_inline int intercept(struct pt_regs *regs, bool enable)
{
	struct pg_task *t;

	pg_probe_enter();
	t = pg_task_find(current);
	if (!t || !t->switching)
		pg_set_first_argument(regs, pg_user_enable_intercept(first_argument(regs), enable));
	pg_probe_leave();
	return 0;
}

static int on_enable(struct kprobe *probe, struct pt_regs *regs)
{
	return intercept(regs, true);
}

static int on_disable(struct kprobe *probe, struct pt_regs *regs)
{
	return intercept(regs, false);
}

static int __maybe_unused on_modify(struct kprobe *probe, struct pt_regs *regs)
{
	pg_probe_enter();
	pg_user_enable_modifying(first_argument(regs));
	pg_probe_leave();
	return 0;
}

static int before_exec(struct kprobe *probe, struct pt_regs *regs)
{
	pg_probe_enter();
	pg_registry_before_exec();
	pg_probe_leave();
	return 0;
}

static int on_exec(struct kprobe *probe, struct pt_regs *regs)
{
	pg_probe_enter();
	pg_lifecycle_exec();
	pg_probe_leave();
	return 0;
}

static int before_exit(struct kprobe *probe, struct pt_regs *regs)
{
	pg_probe_enter();
	pg_left_open_exit((long)first_argument(regs));
	pg_withheld_exit();
	pg_deaths_exit((long)first_argument(regs));
	pg_wakers_note_exit();
	pg_probe_leave();
	return 0;
}

static int before_events_end(struct kprobe *probe, struct pt_regs *regs)
{
	pg_probe_enter();
	pg_enrol_last_reading();
	pg_probe_leave();
	return 0;
}

static int on_event_open(struct kprobe *probe, struct pt_regs *regs)
{
	pg_probe_enter();
	pg_adopt_opening();
	pg_probe_leave();
	return 0;
}

static int on_close(struct kprobe *probe, struct pt_regs *regs)
{
	pg_probe_enter();
	pg_review_queue_closing(first_argument(regs));
	pg_probe_leave();
	return 0;
}

/* The one function that every way of closing a descriptor calls, on every kernel. */
static struct kprobe close_probe = { .symbol_name = "locks_remove_posix", .pre_handler = on_close };

static struct kprobe probes[] = {
	{ .symbol_name = PG_SYSCALL("prctl"), .pre_handler = on_prctl },
	{ .symbol_name = "_perf_event_enable", .pre_handler = on_enable },
	{ .symbol_name = "_perf_event_disable", .pre_handler = on_disable },
#ifdef CONFIG_HAVE_HW_BREAKPOINT
	{ .symbol_name = "modify_user_hw_breakpoint_check", .pre_handler = on_modify },
#endif
	{ .symbol_name = "begin_new_exec", .pre_handler = before_exec },
	{ .symbol_name = "perf_event_exec", .pre_handler = on_exec },
	{ .symbol_name = "do_exit", .pre_handler = before_exit },
	{ .symbol_name = "perf_event_exit_task", .pre_handler = before_events_end },
	{ .symbol_name = PG_SYSCALL("perf_event_open"), .pre_handler = on_event_open },
#ifdef PG_COMPAT_SYSCALL
	{ .symbol_name = PG_COMPAT_SYSCALL("prctl"), .pre_handler = on_compat_prctl },
	{ .symbol_name = PG_COMPAT_SYSCALL("perf_event_open"), .pre_handler = on_event_open },
#endif
};

int __init pg_hooks_probe(void)
{
	BUILD_BUG_ON(ARRAY_SIZE(probes) > PG_MAX_PROBES);
	return pg_probes_register(&close_probe, probes, ARRAY_SIZE(probes));
}

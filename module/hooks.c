// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where the kernel calls the module. Tracepoints cannot be missed, so memory safety rests on them;
 * a kprobe can be, and that costs only accuracy. Every handler is atomic and runs under RCU.
 */
#define pr_fmt(fmt) "perfgate: " fmt

#include <linux/prctl.h>

#include "compat/arch.h"
#include "compat/rcu.h"
#include "compat/tracepoints.h"
#include "core/probes.h"
#include "core/review_queue.h"
#include "core/work.h"
#include "gate/call.h"
#include "region/registry.h"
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
static struct traced {
	const char *name;
	void *handler;
	struct tracepoint *tracepoint;
} traced[] = {
	{ "sched_process_free", on_free },
	{ "sched_process_exit", on_exit },
	{ "task_newtask", on_fork },
};

static void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct traced *wanted = data;

	if (!strcmp(tracepoint->name, wanted->name))
		wanted->tracepoint = tracepoint;
}

static void untrace(int count)
{
	while (count--)
		tracepoint_probe_unregister(traced[count].tracepoint, traced[count].handler, NULL);
	tracepoint_synchronize_unregister();
}

int __init pg_hooks_trace_tasks(void)
{
	int i, err;

	check_trace_callback_type_sched_process_free(on_free);
	check_trace_callback_type_sched_process_exit(on_exit);
	check_trace_callback_type_task_newtask(on_fork);

	for (i = 0; i < ARRAY_SIZE(traced); i++) {
		for_each_kernel_tracepoint(match_tracepoint, &traced[i]);
		err = traced[i].tracepoint ? tracepoint_probe_register(traced[i].tracepoint,
								       traced[i].handler, NULL) :
					     -ENOENT;
		if (err) {
			pr_err("cannot use the tracepoint %s: %pe\n", traced[i].name, ERR_PTR(err));
			untrace(i);
			return err;
		}
	}
	return 0;
}

void pg_hooks_untrace_tasks(void)
{
	untrace(ARRAY_SIZE(traced));
}

static void *first_argument(struct pt_regs *regs)
{
	return (void *)regs_get_kernel_argument(regs, 0);
}

static noinline int on_marker_call(void)
{
	struct pg_task *t;

	pg_probe_enter();
	t = pg_task_find(current);
	if (t)
		pg_work_defer(t, PG_TODO_MARKER_CALL);
	else
		pg_count_lost_task();
	pg_probe_leave();
	return 0;
}

static __always_inline int on_option(int option)
{
	if (option == PR_TASK_PERF_EVENTS_ENABLE)
		return pg_call_enable();
	if (option == PR_TASK_PERF_EVENTS_DISABLE)
		return pg_call_disable();
	return option == PERFGATE_PRCTL ? on_marker_call() : 0;
}

static int on_prctl(struct kprobe *probe, struct pt_regs *regs)
{
	return on_option(pg_first_syscall_argument(regs, false));
}

static int __maybe_unused on_compat_prctl(struct kprobe *probe, struct pt_regs *regs)
{
	return on_option(pg_first_syscall_argument(regs, true));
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

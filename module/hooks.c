// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where the kernel calls the module. Tracepoints cannot be missed, so memory safety rests on them;
 * a kprobe can be, and that costs only accuracy. Every handler is atomic and runs under RCU.
 */
#define pr_fmt(fmt) "perfgate: " fmt

#include <linux/workqueue.h>

#include "compat/arch.h"
#include "compat/kprobes.h"
#include "compat/rcu.h"
#include "compat/tracepoints.h"
#include "adopt.h"
#include "event.h"
#include "gate.h"
#include "hooks.h"
#include "life.h"
#include "wish.h"

static void on_fork(PG_FORK_PARAMETERS)
{
	rcu_read_lock();
	pg_life_fork(task, flags);
	rcu_read_unlock();
}

static void on_exit(PG_EXIT_PARAMETERS)
{
	rcu_read_lock();
	pg_life_exit();
	rcu_read_unlock();
}

static void on_free(void *data, struct task_struct *task)
{
	rcu_read_lock();
	pg_life_free(task);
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

/* A task that is switching its own copies has already decided. */
static __always_inline int intercept(struct pt_regs *regs, bool enable)
{
	struct pg_task *t;

	pg_probe_enter();
	t = pg_task_find(current);
	if (!t || !t->switching)
		pg_set_first_argument(regs, pg_wish_intercept(first_argument(regs), enable));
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
	pg_wish_modifying(first_argument(regs));
	pg_probe_leave();
	return 0;
}

static int on_exec(struct kprobe *probe, struct pt_regs *regs)
{
	pg_probe_enter();
	pg_life_exec();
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
	pg_event_closing(first_argument(regs));
	pg_probe_leave();
	return 0;
}

static int on_canary(struct kprobe *probe, struct pt_regs *regs)
{
	WRITE_ONCE(*(bool *)first_argument(regs), true);
	return 0;
}

static noinline void canary(bool *probed)
{
	barrier_data(probed);
}

enum {
	CLOSE_PROBE
};

static struct kprobe probes[] = {
	/* The one function that every way of closing a descriptor calls, on every kernel. */
	[CLOSE_PROBE] = { .symbol_name = "locks_remove_posix",
			  .pre_handler = on_close,
			  .flags = KPROBE_FLAG_DISABLED },
	{ .symbol_name = "perf_event_task_enable", .pre_handler = pg_gate_on_open },
	{ .symbol_name = "perf_event_task_disable", .pre_handler = pg_gate_on_close },
	{ .symbol_name = "_perf_event_enable", .pre_handler = on_enable },
	{ .symbol_name = "_perf_event_disable", .pre_handler = on_disable },
#ifdef CONFIG_HAVE_HW_BREAKPOINT
	{ .symbol_name = "modify_user_hw_breakpoint_check", .pre_handler = on_modify },
#endif
	{ .symbol_name = "perf_event_exec", .pre_handler = on_exec },
	{ .symbol_name = PG_SYS_OPEN, .pre_handler = on_event_open },
#ifdef PG_SYS_OPEN_COMPAT
	{ .symbol_name = PG_SYS_OPEN_COMPAT, .pre_handler = on_event_open },
#endif
	{ .addr = (kprobe_opcode_t *)canary, .pre_handler = on_canary },
};

/* debugfs and the sysctl ftrace_enabled can silence all probes, and then none counts a miss. */
bool pg_hooks_are_armed(void)
{
	void (*call)(bool *probed) = canary;
	bool probed = false;

	/* Otherwise the compiler may call a clone, which has no probe. */
	OPTIMIZER_HIDE_VAR(call);
	call(&probed);
	return probed;
}

u64 pg_hooks_missed(void)
{
	u64 missed = 0;
	int i;

	/* The sweep makes up for a missed close. */
	for (i = CLOSE_PROBE + 1; i < ARRAY_SIZE(probes); i++)
		missed += pg_syscall_probe_missed(&probes[i]);
	return missed;
}

/* That probe taxes every close on the machine, so it is armed only while sessions have events. */
static DEFINE_MUTEX(close_mutex);
static unsigned int close_listeners;

static void disarm_close_probe(struct work_struct *work)
{
	mutex_lock(&close_mutex);
	if (!close_listeners)
		disable_kprobe(&probes[CLOSE_PROBE]);
	mutex_unlock(&close_mutex);
}

static DECLARE_DELAYED_WORK(disarm_work, disarm_close_probe);

bool pg_hooks_hear_closes(void)
{
	bool armed;

	mutex_lock(&close_mutex);
	armed = close_listeners || !enable_kprobe(&probes[CLOSE_PROBE]);
	close_listeners += armed;
	mutex_unlock(&close_mutex);
	return armed;
}

/* Patching is slow: the profiler does not wait for it, and runs in quick succession skip it. */
void pg_hooks_ignore_closes(void)
{
	mutex_lock(&close_mutex);
	if (!--close_listeners)
		mod_delayed_work(system_long_wq, &disarm_work, 2 * HZ);
	mutex_unlock(&close_mutex);
}

static void unprobe(int count)
{
	struct kprobe *list[ARRAY_SIZE(probes)];
	int i;

	for (i = 0; i < count; i++)
		list[i] = &probes[i];
	unregister_kprobes(list, count);
}

int __init pg_hooks_probe(void)
{
	int i, err;

	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		err = register_kprobe(&probes[i]);
		if (err) {
			pr_err("cannot put a kprobe on %s: %pe\n",
			       probes[i].symbol_name ?: "the module itself", ERR_PTR(err));
			unprobe(i);
			return err;
		}
	}
	return 0;
}

void pg_hooks_unprobe(void)
{
	cancel_delayed_work_sync(&disarm_work);
	unprobe(ARRAY_SIZE(probes));
}

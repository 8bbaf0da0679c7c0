// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes a race happen: puts one task to sleep as it enters each of some functions, once each and in
 * their order, until the test lets it go on. The functions must be ones that may sleep.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/wait.h>

#define MAX_FUNCTIONS 2

typedef long any_function(long, long, long, long, long, long);

static char *functions[MAX_FUNCTIONS];
static int nr_functions, pid, reached, released;
static struct kprobe probes[MAX_FUNCTIONS], *registered[MAX_FUNCTIONS];
static DECLARE_WAIT_QUEUE_HEAD(changes);
static atomic_t inside;

static int set_released(const char *value, const struct kernel_param *parameter)
{
	int err = param_set_int(value, parameter);

	wake_up_all(&changes);
	return err;
}

module_param_array(functions, charp, &nr_functions, 0);
module_param(pid, int, 0);
module_param(reached, int, 0444);
MODULE_PARM_DESC(reached, "How many of the functions the task has come to");
module_param_call(released, set_released, param_get_int, &released, 0644);
MODULE_PARM_DESC(released, "How many of them it may enter");

/* Runs in the function's place, since a probe's handler cannot sleep. */
static long wait_and_call(long a, long b, long c, long d, long e, long f)
{
	any_function *function = (any_function *)probes[reached].addr;
	long result;

	WRITE_ONCE(reached, reached + 1);
	wait_event_idle(changes, READ_ONCE(released) >= reached);
	result = function(a, b, c, d, e, f);
	atomic_dec(&inside);
	wake_up_all(&changes);
	return result;
}

static int divert(struct kprobe *probe, struct pt_regs *regs)
{
	if (current->pid != pid || !in_task() || probe != probes + reached)
		return 0;
	atomic_inc(&inside);
	instruction_pointer_set(regs, (unsigned long)wait_and_call);
	return 1;
}

/* A probe that has become a jump cannot divert, and one with this handler never becomes one. */
static void keep_unoptimized(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static int __init hold_init(void)
{
	int i;

	for (i = 0; i < nr_functions; i++) {
		probes[i] = (struct kprobe){ .symbol_name = functions[i],
					     .pre_handler = divert,
					     .post_handler = keep_unoptimized };
		registered[i] = &probes[i];
	}
	return register_kprobes(registered, nr_functions);
}

static void __exit hold_exit(void)
{
	unregister_kprobes(registered, nr_functions);
	WRITE_ONCE(released, MAX_FUNCTIONS);
	wake_up_all(&changes);
	wait_event_idle(changes, !atomic_read(&inside));
	synchronize_rcu_tasks();
}

module_init(hold_init);
module_exit(hold_exit);

MODULE_DESCRIPTION("Holds a task at the entry of a function");
MODULE_LICENSE("GPL");

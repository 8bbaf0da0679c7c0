// SPDX-License-Identifier: GPL-2.0-only
/*
 * While it is loaded, perfgate's kprobe on a function stays registered and armed and does nothing,
 * as if the kernel's compiler had inlined that function. Unload it before perfgate.
 */
#include <linux/kprobes.h>
#include <linux/module.h>

static char *function;
module_param(function, charp, 0);

/* For the system call prctl on x86-64: the one option to be deaf to. */
static int option;
module_param(option, int, 0);

static struct kprobe *victim;
static kprobe_pre_handler_t handler;

static int ignore(struct kprobe *probe, struct pt_regs *regs)
{
	return 0;
}

static int ignore_option(struct kprobe *probe, struct pt_regs *regs)
{
	struct pt_regs *user = (struct pt_regs *)regs_get_kernel_argument(regs, 0);

	return regs_get_kernel_argument(user, 0) == option ? 0 : handler(probe, regs);
}

static struct kprobe neighbour = { .pre_handler = ignore };

static int __init deafen_init(void)
{
	struct kprobe *probe;
	int err;

	neighbour.symbol_name = function;
	err = register_kprobe(&neighbour);
	if (err)
		return err;
	/* Probes on one address share a list, whose head is the kernel's own and has no name. */
	list_for_each_entry(probe, &neighbour.list, list) {
		if (probe->symbol_name)
			victim = probe;
	}
	unregister_kprobe(&neighbour);
	if (!victim)
		return -ENOENT;
	handler = victim->pre_handler;
	xchg(&victim->pre_handler, option ? ignore_option : ignore);
	return 0;
}

static void __exit deafen_exit(void)
{
	WRITE_ONCE(victim->pre_handler, handler);
	synchronize_rcu();
}

module_init(deafen_init);
module_exit(deafen_exit);

MODULE_DESCRIPTION("Silences one of perfgate's kprobes");
MODULE_LICENSE("GPL");

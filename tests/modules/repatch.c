// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes x86 guests write each patch to their text twice, to work around QEMU.
 *
 * QEMU drops its translation of an instruction just before a store to it, and another CPU's thread
 * can translate the old bytes again in between. A breakpoint that the kernel has removed then still
 * traps, which crashes it. The second write drops that translation, and its own gap is harmless.
 */
#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/string.h>

static void write_first(unsigned long ip, unsigned long caller, struct ftrace_ops *ops,
			struct ftrace_regs *saved)
{
	struct pt_regs *regs = ftrace_get_regs(saved);

	/* The target is a temporary mapping, of which KASAN knows nothing. */
	__memcpy((void *)regs_get_kernel_argument(regs, 0),
		 (void *)regs_get_kernel_argument(regs, 1), regs_get_kernel_argument(regs, 2));
}

static struct ftrace_ops ops = { .func = write_first, .flags = FTRACE_OPS_FL_SAVE_REGS };

/* There is no exit, since it must stay for as long as the guest runs. */
static int __init repatch_init(void)
{
	char writer[] = "text_poke_memcpy";

	return ftrace_set_filter(&ops, writer, strlen(writer), 0) ?: register_ftrace_function(&ops);
}

module_init(repatch_init);

MODULE_DESCRIPTION("Writes each patch to the kernel's text twice");
MODULE_LICENSE("GPL");

/* SPDX-License-Identifier: GPL-2.0-only */
/* A program's memory. */
#ifndef PG_COMPAT_MEMORY_H
#define PG_COMPAT_MEMORY_H

#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/sched/coredump.h>
#include <linux/uaccess.h>

#include "module/compat/features.h"

#ifdef PG_HAVE_EXEC_STATE
#include <linux/sched/exec_state.h>
#endif

/*
 * Reads the current task's memory in any context, as perf reads a user stack. It brings no page in.
 * @to must not be in one of our slab caches: older kernels check that, as for any copy, and panic.
 */
static inline bool pg_peek_user(void *to, const void __user *from, unsigned long size)
{
#ifdef CONFIG_X86_64
	return !copy_from_user_nmi(to, from, size);
#else
	unsigned long left;

	if (!access_ok(from, size))
		return false;
	pagefault_disable();
	left = raw_copy_from_user(to, from, size);
	pagefault_enable();
	return !left;
#endif
}

/* In a uprobe on a function's entry. 0 if it is on a stack that cannot be read. */
static inline unsigned long pg_first_user_argument(struct pt_regs *regs)
{
#ifdef CONFIG_X86_64
	if (!user_64bit_mode(regs)) {
		const u32 __user *stack = (const u32 __user *)(unsigned long)(u32)regs->sp;
		u32 word;

		return pg_peek_user(&word, stack + 1, sizeof(word)) ? word : 0;
	}
#endif
	return regs_get_kernel_argument(regs, 0);
}

/*
 * In the current task's own system call: whether its memory has those bytes. @expected is padded to whole
 * words, and so is the read, which makes it false near the end of a mapping.
 */
static __always_inline bool pg_user_has(unsigned long address, const u64 *expected, size_t size)
{
	const u64 __user *from = (const u64 __user *)address;
	bool same;
	u64 word;

	pagefault_disable();
	for (;; size -= sizeof(word)) {
		same = !get_user(word, from++);
		word ^= *expected++;
		if (size <= sizeof(word) || !same || word)
			break;
	}
	pagefault_enable();
	return same && size <= sizeof(word) &&
	       !(le64_to_cpu((__force __le64)word) << (sizeof(word) - size) * BITS_PER_BYTE);
}

/* Whether its own user may read the memory of a task that is current, or about to be. Needs RCU. */
static inline bool pg_task_is_dumpable(struct task_struct *task)
{
#ifdef PG_HAVE_EXEC_STATE
	return READ_ONCE(rcu_dereference(task->exec_state)->dumpable) == TASK_DUMPABLE_OWNER;
#else
	return task->mm && get_dumpable(task->mm) == 1;
#endif
}

static inline bool pg_current_is_dumpable(void)
{
	return pg_task_is_dumpable(current);
}

#endif

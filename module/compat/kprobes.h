/* SPDX-License-Identifier: GPL-2.0-only */
/* What a kprobe's count of misses means. */
#ifndef PG_COMPAT_KPROBES_H
#define PG_COMPAT_KPROBES_H

#include <linux/kprobes.h>

#include "module/compat/features.h"

/*
 * For a probe on a system call's path. Old kernels add every page fault during its handler, such
 * as that of a sample which copies the user stack. There the count says nothing: a true miss needs
 * a hit inside another handler, which cannot make a system call.
 */
static inline unsigned long pg_syscall_probe_missed(struct kprobe *probe)
{
#ifdef PG_HAVE_KPROBE_FAULT_HANDLER
	return 0;
#else
	return READ_ONCE(probe->nmissed);
#endif
}

#endif

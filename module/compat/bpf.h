/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_COMPAT_BPF_H
#define PG_COMPAT_BPF_H

#include <linux/perf_event.h>

void pg_bpf_forget_handler(struct file *file, perf_overflow_handler_t ours,
			   perf_overflow_handler_t original);

#endif

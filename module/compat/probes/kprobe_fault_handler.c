// SPDX-License-Identifier: GPL-2.0-only
/* Gone in 5.14, together with the counting of page faults as misses. */
#include <linux/kprobes.h>

static_assert(sizeof_field(struct kprobe, fault_handler));

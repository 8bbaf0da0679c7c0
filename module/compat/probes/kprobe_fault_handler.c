// SPDX-License-Identifier: GPL-2.0-only
/* Gone in 5.14, together with the counting of page faults as misses. */
#include <linux/kprobes.h>

static const size_t probe __maybe_unused = offsetof(struct kprobe, fault_handler);

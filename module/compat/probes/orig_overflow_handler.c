// SPDX-License-Identifier: GPL-2.0-only
/* Before 6.10, attaching a BPF program replaces an event's handler and saves the old one. */
#include <linux/perf_event.h>

static_assert(sizeof_field(struct perf_event, orig_overflow_handler));

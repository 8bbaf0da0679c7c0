// SPDX-License-Identifier: GPL-2.0-only
/* From 7.0, a context's times are a struct. */
#include <linux/perf_event.h>

static_assert(sizeof_field(struct perf_event_context, time.offset));

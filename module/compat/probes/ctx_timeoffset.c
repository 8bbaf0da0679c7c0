// SPDX-License-Identifier: GPL-2.0-only
/* From 5.17, the context and not each event says how its time differs from the clock's. */
#include <linux/perf_event.h>

static_assert(sizeof_field(struct perf_event_context, timeoffset));

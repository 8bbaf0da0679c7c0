// SPDX-License-Identifier: GPL-2.0-only
/* These three attributes came together, in 5.13. */
#include <linux/perf_event.h>

static inline bool probe(struct perf_event_attr *attr)
{
	return attr->sigtrap || attr->remove_on_exec || attr->inherit_thread;
}

// SPDX-License-Identifier: GPL-2.0-only
/* In newer kernels, the tracepoint of an hrtimer's expiry is given the time, and not its address. */
#include <trace/events/timer.h>

static inline void probe(void (*handler)(void *data, struct hrtimer *timer, ktime_t now))
{
	check_trace_callback_type_hrtimer_expire_entry(handler);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Numbers that are never given out twice. Safe in any context. */
#include <linux/atomic.h>
#include <linux/init.h>
#include <linux/ktime.h>

#include "core/stamp.h"

static atomic64_t stamps;

/* A number above all earlier ones, even those that an earlier load of the module left behind. */
u64 pg_stamp(void)
{
	return atomic64_inc_return(&stamps);
}

void __init pg_stamp_init(void)
{
	atomic64_set(&stamps, ktime_get_ns());
}

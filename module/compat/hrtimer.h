/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_COMPAT_HRTIMER_H
#define PG_COMPAT_HRTIMER_H

#include <linux/hrtimer.h>

#include "module/compat/features.h"

/* The function runs in a hard interrupt, on PREEMPT_RT too. */
static inline void pg_hrtimer_setup(struct hrtimer *timer,
				    enum hrtimer_restart (*function)(struct hrtimer *))
{
#ifdef PG_HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	timer->function = function;
#endif
}

#endif

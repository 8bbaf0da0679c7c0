// SPDX-License-Identifier: GPL-2.0-only
/* From 6.13, a timer gets its function as it is set up. */
#include <linux/hrtimer.h>

static_assert(!__same_type(hrtimer_setup, void));

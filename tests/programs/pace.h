/* SPDX-License-Identifier: MIT */
/* For a program that marks faster than a busy guest may be able to collect. */
#ifndef PACE_H
#define PACE_H

#include <sys/prctl.h>

#include <linux/perfgate.h>

/* There is no such operation. Without the module, perfgate empties its logs before it answers. */
static inline void let_perfgate_catch_up(void)
{
	prctl(PERFGATE_PRCTL, 0L, 0L, 0L, 0L);
}

#endif

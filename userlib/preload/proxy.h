/* SPDX-License-Identifier: MIT */
/* The two calls, marked so that a session can tell them from the program's own. */
#ifndef PERFGATE_PROXY_H
#define PERFGATE_PROXY_H

#include <sys/prctl.h>

#include <linux/perfgate.h>

static inline void proxy_open(void)
{
	prctl(PR_TASK_PERF_EVENTS_ENABLE, (unsigned long)PERFGATE_PROXY_CALL, 0UL, 0UL, 0UL);
}

static inline void proxy_close(void)
{
	prctl(PR_TASK_PERF_EVENTS_DISABLE, (unsigned long)PERFGATE_PROXY_CALL, 0UL, 0UL, 0UL);
}

#endif

/* SPDX-License-Identifier: MIT */
/* The two calls, marked so that a session can tell them from the program's own. */
#ifndef PERFGATE_PROXY_H
#define PERFGATE_PROXY_H

#include <sys/prctl.h>

#include <linux/perfgate.h>

static inline void take_arguments(int option, unsigned long mark)
{
	(void)option;
	(void)mark;
}

/* A program's prctl with one argument would pass on what is left in the register of the second. */
static inline void proxy_call(int option)
{
	void (*volatile clear_registers)(int, unsigned long) = take_arguments;

	prctl(option, (unsigned long)PERFGATE_PROXY_CALL, 0UL, 0UL, 0UL);
	clear_registers(0, 0);
}

static inline void proxy_open(void)
{
	proxy_call(PR_TASK_PERF_EVENTS_ENABLE);
}

static inline void proxy_close(void)
{
	proxy_call(PR_TASK_PERF_EVENTS_DISABLE);
}

#endif

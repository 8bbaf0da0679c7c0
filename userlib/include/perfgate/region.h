/* SPDX-License-Identifier: MIT */
/*
 * Marks the part of a program that is to be profiled. There is nothing to link, and the calls are
 * harmless without a profiler or without the module.
 *
 * Regions do not nest: the first close ends the region, however many opens came before.
 */
#ifndef PERFGATE_REGION_H
#define PERFGATE_REGION_H

#include <sys/prctl.h>

static inline void perfgate_region_open(void)
{
	prctl(PR_TASK_PERF_EVENTS_ENABLE, 0UL, 0UL, 0UL, 0UL);
}

static inline void perfgate_region_close(void)
{
	prctl(PR_TASK_PERF_EVENTS_DISABLE, 0UL, 0UL, 0UL, 0UL);
}

#ifdef __cplusplus
/* Keeps the gate open from its declaration to the end of the block. */
struct perfgate_region {
	perfgate_region()
	{
		perfgate_region_open();
	}

	~perfgate_region()
	{
		perfgate_region_close();
	}

	/* This forbids copying and assignment too. */
	perfgate_region(perfgate_region &&) = delete;
};
#endif

#endif /* PERFGATE_REGION_H */

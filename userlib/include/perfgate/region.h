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

/* libperfgate sets this to export the same two functions, for other languages. */
#ifndef PERFGATE_REGION_LINKAGE
#ifdef __cplusplus
#define PERFGATE_REGION_LINKAGE inline
#else
#define PERFGATE_REGION_LINKAGE static inline
#endif
#endif

PERFGATE_REGION_LINKAGE void perfgate_region_open(void)
{
	prctl(PR_TASK_PERF_EVENTS_ENABLE, 0UL, 0UL, 0UL, 0UL);
}

PERFGATE_REGION_LINKAGE void perfgate_region_close(void)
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

	perfgate_region(const perfgate_region &) = delete;
	void operator=(const perfgate_region &) = delete;
};
#endif

#endif /* PERFGATE_REGION_H */

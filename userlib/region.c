// SPDX-License-Identifier: MIT
/* The pair in <perfgate/region.h> as real symbols, for languages that cannot include it. */
#include <sys/prctl.h>

#include "internal.h"

PERFGATE_EXPORT void perfgate_region_open(void)
{
	prctl(PR_TASK_PERF_EVENTS_ENABLE, 0UL, 0UL, 0UL, 0UL);
}

PERFGATE_EXPORT void perfgate_region_close(void)
{
	prctl(PR_TASK_PERF_EVENTS_DISABLE, 0UL, 0UL, 0UL, 0UL);
}

// SPDX-License-Identifier: MIT
/* A function with a region around a call, and the same without. bench_markers includes this too. */
#include <perfgate/region.h>

#ifndef NAMED
#define NAMED(name) library_##name
#endif

static __attribute__((noipa)) void work(void)
{
}

__attribute__((noipa)) void NAMED(with_region)(void)
{
	perfgate_region_push("region");
	work();
	perfgate_region_pop();
}

__attribute__((noipa)) void NAMED(with_block)(void)
{
	PERFGATE_REGION("region");

	work();
}

__attribute__((noipa)) void NAMED(without)(void)
{
	work();
	/* No tail call. */
	__asm__ volatile("");
}

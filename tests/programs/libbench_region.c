// SPDX-License-Identifier: MIT
/* An empty region in a function, and the function without it. bench_markers includes this too. */
#include <perfgate/region.h>

#ifndef NAMED
#define NAMED(name) library_##name
#endif

__attribute__((noipa)) void NAMED(with_region)(void)
{
	PERFGATE_REGION("region");

	__asm__ volatile("" : : : "memory");
}

__attribute__((noipa)) void NAMED(without)(void)
{
	__asm__ volatile("" : : : "memory");
}

// SPDX-License-Identifier: MIT
/* The time, where the processor's own counter is not the kernel's clock. */
#include <time.h>

#include "../syscall.h"
#include "local.h"

uint64_t clock_by_kernel(const struct process *process)
{
	struct timespec now = { 0 };

	if (process->clock_gettime)
		process->clock_gettime(CLOCK_MONOTONIC, &now);
	else
		short_syscall(__NR_clock_gettime, CLOCK_MONOTONIC, (long)&now, 0, 0);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

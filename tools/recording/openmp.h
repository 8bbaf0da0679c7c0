/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_OPENMP_H
#define TOOLS_RECORDING_OPENMP_H

#include <stdbool.h>
#include <stdint.h>

/* What a process's threads have been found to start with. The caller frees it with arrfree(). */
struct start_routine {
	uint64_t address;
	bool is_workers;
};

/* The head of the thread's robust list, or 0 if it has not registered one. */
uint64_t openmp_robust_list(uint32_t tid);

/* Whether an OpenMP runtime has started the thread that has that list. */
bool openmp_is_worker(struct start_routine **known, uint32_t tid, uint64_t robust_list);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_PERF_CORE_PMUS_H
#define TOOLS_PERF_CORE_PMUS_H

#include <stdbool.h>

/* Whether the processor has any counters here. A virtual machine's often has none. */
bool core_pmu_exists(void);

/* The name of the PMU of that type, if it serves one kind of core; else NULL. The caller frees it. */
char *core_pmu_name(unsigned int type);

/* Each spells cycles:u, cpu_core/cycles/u and cpu_core/cycles:u/ in one way. The caller frees it. */
char *event_without_pmu(const char *event, const char *pmu);
char *event_with_pmu(const char *event, const char *pmu);

#endif

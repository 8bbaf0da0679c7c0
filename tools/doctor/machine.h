/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DOCTOR_MACHINE_H
#define TOOLS_DOCTOR_MACHINE_H

#include <stdbool.h>
#include <stddef.h>

struct pmu {
	char name[64];
	char cpus[128]; /* as sysfs lists them; empty if it does not */
	unsigned int type;
	bool core; /* it counts what a CPU executes */
};

/* The caller frees the list. */
struct pmu *machine_pmus(size_t *count);

/* A CPU of the PMU on which this process may run, or -1. */
int pmu_pick_cpu(const struct pmu *pmu);

#endif

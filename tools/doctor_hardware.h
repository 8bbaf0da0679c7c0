/* SPDX-License-Identifier: MIT */
/* perfgate doctor --hardware: gates a known loop on the machine's own counters. */
#ifndef TOOLS_DOCTOR_HARDWARE_H
#define TOOLS_DOCTOR_HARDWARE_H

#include "doctor.h"
#include "json.h"

struct pmu {
	char name[64];
	char cpus[128]; /* as sysfs lists them; empty if it does not */
	unsigned int type;
	bool core; /* it counts what a CPU executes */
};

struct method {
	const char *name;
	unsigned int event; /* a PERF_COUNT_HW_* */
	bool sampled;
	bool frequency; /* instead of a fixed period */
	bool precise;
};

/* One run of the loop. */
struct measurement {
	const struct pmu *pmu;
	const struct method *method;
	int cpu;
	/* What the loop took when it was counted, from which sampling takes its rate. */
	unsigned long long loop_cycles;
	unsigned long long loop_ns;

	enum verdict verdict;
	char note[160]; /* why it is not ok */
	char event[32]; /* as perf would spell it */
	const char *gated_by; /* NULL if it did not run, and then the numbers mean nothing */
	unsigned long long expected;
	unsigned long long got;
	unsigned long long ungated; /* an ordinary counter, read before and after the region */
	unsigned long long samples_inside;
	unsigned long long samples_outside;
};

struct hardware {
	char *cpu_model;
	struct pmu *pmus;
	size_t nr_pmus;
	struct measurement *measurements;
	size_t nr_measurements;
};

/* Fills in the CPU's model and the PMUs. */
void hardware_describe(struct hardware *hardware);
void hardware_free(struct hardware *hardware);

/* A CPU of the PMU on which this process may run, or -1. */
int pmu_pick_cpu(const struct pmu *pmu);

void measure_loop(struct doctor *doctor, struct measurement *measurement);

void hardware_print_text(const struct doctor *doctor);
void hardware_print_json(const struct doctor *doctor, struct json *json);

#endif

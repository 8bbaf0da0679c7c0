/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DOCTOR_LOOP_H
#define TOOLS_DOCTOR_LOOP_H

#include "doctor/check.h"
#include "doctor/machine.h"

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

/* The bounds of the loops' sections. */
extern const char inside_start[] __asm__("__start_loop_inside");
extern const char inside_end[] __asm__("__stop_loop_inside");
extern const char outside_start[] __asm__("__start_loop_outside");
extern const char outside_end[] __asm__("__stop_loop_outside");

void measure_loop(struct doctor *doctor, struct measurement *measurement);

#endif

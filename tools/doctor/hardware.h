/* SPDX-License-Identifier: MIT */
/* perfgate doctor --hardware: gates a known loop on the machine's own counters. */
#ifndef TOOLS_DOCTOR_HARDWARE_H
#define TOOLS_DOCTOR_HARDWARE_H

#include "doctor/loop.h"
#include "util/json.h"

struct hardware {
	char *cpu_model;
	struct pmu *pmus;
	size_t nr_pmus;
	struct measurement *measurements;
};

void hardware_print_text(const struct doctor *doctor);
json_t *hardware_json(const struct doctor *doctor);
void hardware_free(struct hardware *hardware);

#endif

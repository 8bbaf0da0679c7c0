/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_PERF_MAPS_H
#define TOOLS_RUN_PERF_MAPS_H

#include "run/plan.h"

/* Just before the run: notes the maps that other processes have left. */
void perf_maps_note_old(const struct plan *plan);

enum maps_outcome {
	MAPS_KEPT, /* or none was to be */
	MAPS_NOT_WRITTEN, /* by the runtime */
	MAPS_LOST, /* the profile could not take them, which has been said */
};

/* Adds the maps of the profile's processes to its end, before any other trailer. */
enum maps_outcome perf_maps_keep(const struct plan *plan);

/* The same for one of several files, while the run goes on. */
enum maps_outcome perf_maps_add(const struct plan *plan, const char *path);

#endif

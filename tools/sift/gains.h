/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_GAINS_H
#define TOOLS_SIFT_GAINS_H

#include "sift/layout.h"
#include "sift/table.h"

/*
 * Call it for every sample. If that is kept, record is its copy, whose counts it corrects, and file
 * numbers the file that it goes to. Otherwise record is NULL.
 */
void gains_take(struct table *counters, const struct parsed_sample *sample, char *record,
		uint64_t file);

#endif

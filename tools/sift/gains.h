/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_GAINS_H
#define TOOLS_SIFT_GAINS_H

#include "sift/layout.h"

/* The counters are a hash table of these. */
struct read_counter {
	uint64_t key;
	uint64_t count; /* the kernel's latest */
	uint64_t sum, file;
};

/*
 * Call it for every sample. If that is kept, record is its copy, whose counts it corrects, and file
 * numbers the file that it goes to. Otherwise record is NULL.
 */
void gains_take(struct read_counter **counters, const struct parsed_sample *sample, char *record,
		uint64_t file);

#endif

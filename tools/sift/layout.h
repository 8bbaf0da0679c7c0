/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_LAYOUT_H
#define TOOLS_SIFT_LAYOUT_H

#include "sift/header.h"
#include "sift/label.h"

/* A sample record, and where its parts are. A part that it lacks is empty, where it would be. */
struct parsed_sample {
	struct sift_sample facts;
	const struct recorded_event *event;
	uint16_t misc;
	bool is_made_up;
	struct cursor body;
	struct cursor counts; /* of PERF_SAMPLE_READ */
	struct cursor chain, raw, stack; /* each with its sizes */
};

/* False if the record is too short for its fields, or belongs to no event. */
bool layout_parse(const struct perf_header *header, uint16_t misc, struct cursor body,
		  struct parsed_sample *sample);

/* The time of a kernel's record other than a sample, or 0. */
uint64_t layout_time(const struct perf_header *header, struct cursor body);

/* Adds the sample to the buffer, and ends its raw data with the label, unless that is NULL. */
void layout_write(struct bytes *out, const struct parsed_sample *sample,
		  const struct sift_label *label, bool timed);

/* Adds a sample of that event with those facts and a timed label. If it has a body, it gets its stacks. */
void layout_make_up(struct bytes *out, const struct parsed_sample *sample,
		    const struct sift_label *label);

#endif

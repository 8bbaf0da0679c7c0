/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_OUTPUT_H
#define TOOLS_SIFT_OUTPUT_H

#include "sift/layout.h"
#include "sift/options.h"

/* Each is given what the function of the same name below is. Its arguments last only for the call. */
struct sift_sink {
	void (*open)(const struct sift_options *options, const struct perf_header *header);
	void (*record)(struct cursor record);
	void (*sample)(struct cursor record, const struct parsed_sample *sample);
	void (*pass)(uint64_t time_ns);
};

/* Both arguments must outlive it. A failure is told once, and what comes after it is ignored. */
struct output *output_open(const struct sift_options *options, const struct perf_header *header);

/* Each takes one whole record. The first is for all that are no samples. */
void output_record(struct output *output, struct cursor record);
void output_sample(struct output *output, const struct bytes *record,
		   const struct parsed_sample *sample);

/* perf has been through all its ring buffers once more. */
void output_round(struct output *output);

/* As sift_pass() and sift_switch(). */
void output_pass(struct output *output, uint64_t time_ns);
void output_switch(struct output *output);

bool output_takes_more(const struct output *output);

/* The number of the file that the next sample goes to, from 1; 0 if none could be begun. */
uint64_t output_files(const struct output *output);

/* False if the profile lacks something. */
bool output_close(struct output *output);

#endif

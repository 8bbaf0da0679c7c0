/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_MADE_UP_H
#define TOOLS_SIFT_MADE_UP_H

#include "sift/output.h"

/* Adds the events of calls, and maybe of waits, to the header. NULL if samples have no ids. */
struct made_up *made_up_new(struct perf_header *header, bool waits);

/* Returns false unless the sample is one of SWITCH_EVENT or WAKING_EVENT, which it then holds. */
bool made_up_take_switch(struct made_up *made_up, const struct parsed_sample *sample);

/* For every record that is no sample. Returns whether it is to be kept. */
bool made_up_note_record(struct made_up *made_up, struct cursor record);

/* As sift_add() and sift_pass(). A wait is held until its stack must have come. */
void made_up_add(struct made_up *made_up, struct output *output, const struct sift_sample *facts,
		 const struct sift_label *label);
void made_up_pass(struct made_up *made_up, struct output *output, uint64_t time_ns);

void made_up_free(struct made_up *made_up);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_PROGRAMS_H
#define TOOLS_SIFT_PROGRAMS_H

#include "sift/layout.h"

/* If all is set, every program counts as hit. */
struct programs *programs_new(bool all);

/* Ignores a record that maps no code. */
void programs_note_record(struct programs *programs, struct cursor record);
void programs_note_sample(struct programs *programs, const struct parsed_sample *sample);

/* Adds the build IDs of those that were hit, as the header's feature has them; and their names. */
void programs_identify(struct programs *programs, struct bytes *feature, struct words *names);

void programs_free(struct programs *programs);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_TOTALS_H
#define TOOLS_RECORDING_TOTALS_H

#include "rows/rows.h"
#include "sift/sift.h"

/* Adds to the census what threads have counted themselves. A run that never started has no events. */
void totals_complete(bool has_launched, const struct sift_totals *samples);

/* A trial on empty regions cannot know of a busy machine, or of a program whose every marker waits. */
void totals_raise_costs(struct rows *rows);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_TAILS_H
#define TOOLS_REPORT_TAILS_H

#include "report/study.h"

/* What --slowest takes if it is given no share. */
#define USUAL_SLOW_SHARE 0.01

/* Begins a study of the regions that have a long tail, for studies_take(). */
void tails_begin(struct profile *profile);

/* After the last sample: fills in the profile's tails, and frees all studies. */
void tails_find(struct profile *profile);

#endif

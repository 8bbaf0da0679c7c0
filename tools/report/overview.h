/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_OVERVIEW_H
#define TOOLS_REPORT_OVERVIEW_H

#include "report/profile.h"

/* The share of the run's samples that the gate kept out, from 0 to 1. Negative if it is not known. */
double overview_outside_share(const struct profile *profile);

/* That as a sentence, or NULL. The caller frees it. */
char *overview_outside(const struct profile *profile);

/* Whether the events started enabled, and nothing stopped them. */
bool overview_is_whole_run(const struct profile *profile);

/* Prints what was run, how it ended and what lay outside regions. Returns false if nothing is known. */
bool overview_print(const struct profile *profile);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_REQUIRED_H
#define TOOLS_REPORT_REQUIRED_H

#include "report/profile.h"

/* Each exits unless the profile has what it is given. The last needs the samples read. */
void require_event(const struct tally *known, const char *name);
void require_region(const struct profile *profile, const char *choice);
void require_selection(const struct profile *profile);

/* Returns that region as --region takes it. The caller frees it. */
char *require_one_outermost(const struct rows *rows);

#endif

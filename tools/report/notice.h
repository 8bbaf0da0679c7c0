/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_NOTICE_H
#define TOOLS_REPORT_NOTICE_H

#include "report/profile.h"

/* Why the report of a profile that has been read has no samples or no regions. NULL if it has both. */
const char *profile_notice(const struct profile *profile);

/* Names a program or library in which much of an event has no function. */
void say_missing_symbols(const struct profile *profile);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_LOAD_H
#define TOOLS_REPORT_LOAD_H

#include "report/profile.h"

/*
 * Takes a profile that has its path, and fills it from a perf.data, a file of --gate-report, or a
 * profile that was saved as JSON. The last two have no stacks, lines or stacks of waits. Exits on
 * failure. force is for a perf.data that belongs to someone else.
 */
void profile_load(struct profile *profile, bool force);

#endif

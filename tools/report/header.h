/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_HEADER_H
#define TOOLS_REPORT_HEADER_H

#include "report/profile.h"

/* Gives a profile that says nothing of its run the command and the machine from perf's own header. */
void header_describe_run(struct profile *profile);

#endif

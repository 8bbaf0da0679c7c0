/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_FORMATS_H
#define TOOLS_REPORT_FORMATS_H

#include "report/profile.h"

/* Each prints to stdout. top is how many functions a region shows. */
void print_text_report(const struct profile *profile, size_t top);
void print_json_report(const struct profile *profile, size_t top);
void print_folded_report(const struct profile *profile, size_t top);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_FORMATS_H
#define TOOLS_REPORT_FORMATS_H

#include "report/slow.h"

/* Each prints to stdout. top is how many functions a region shows. */
void print_text_report(const struct profile *profile, size_t top);
void print_json_report(const struct profile *profile, size_t top);
void print_folded_report(const struct profile *profile, size_t top);

/* The same for slow calls. top is how many causes, and how many inner regions. */
void print_text_of_slow(const struct profile *profile, const struct slow_calls *found, size_t top);
void print_json_of_slow(const struct profile *profile, const struct slow_calls *found, size_t top);

#endif

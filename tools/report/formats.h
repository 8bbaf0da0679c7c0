/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_FORMATS_H
#define TOOLS_REPORT_FORMATS_H

#include "report/slow.h"

/* Each prints to stdout. top is how many functions a region shows. */
void print_text_report(const struct profile *profile, size_t top);
void print_json_report(const struct profile *profile, size_t top);
void profile_print_json(FILE *out, const struct profile *profile, size_t top);

/* Writes to stdout, which has to be a new file. */
void print_perf_data(const struct profile *profile, size_t top);

/* These need the profile's stacks. */
void print_folded_report(const struct profile *profile, size_t top);
void print_pprof_report(const struct profile *profile, size_t top);

/* So does this, whose listener keeps the timeline. */
sample_listener take_for_firefox;
void print_firefox_report(const struct profile *profile, size_t top);

/* And this, which has studies begun before the samples are read, for studies_take(). */
void prepare_page(struct profile *profile);
void print_page(const struct profile *profile, size_t top);
void print_page_of_json(json_t *report, const char *path);

/* For slow calls, top is how many causes, and how many inner regions. */
void print_text_of_slow(const struct profile *profile, const struct slow_calls *found, size_t top);
void print_json_of_slow(const struct profile *profile, const struct slow_calls *found, size_t top);
json_t *slow_calls_json(const struct slow_calls *found, size_t top);

/* The slow calls and their first cause, as a sentence for a terminal. The caller frees it. */
char *slow_calls_summary(const struct slow_calls *found);

/* It needs the pieces that the study has kept. */
void print_perf_data_of_slow(const struct profile *profile, const struct slow_calls *found,
			     size_t top);

#endif

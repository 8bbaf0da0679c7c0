/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_TRACKERS_H
#define TOOLS_DIFF_TRACKERS_H

#include "diff/load.h"

/* Each prints the medians of some runs, for a service that follows them from commit to commit. */
void print_for_github_benchmark(const struct side *runs);
void print_for_bencher(const struct side *runs);
void print_for_bencher_v0(const struct side *runs);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_SLOW_THRESHOLD_H
#define TOOLS_REPORT_SLOW_THRESHOLD_H

#include "report/study.h"

/* A threshold is the first bucket of the slow calls. */

/* That of a share of the calls: as many whole buckets as it allows, and at least one. */
size_t threshold_of_share(const struct study *study, double share);

/* The rest need the study's buckets filled. */

/* The time in the slow calls' samples that is theirs only because a sample made its call slow. */
double threshold_bias_ns(const struct study *study, size_t threshold);

/* The lowest threshold from that one on whose bias is too small to matter. */
size_t threshold_without_bias(const struct study *study, size_t threshold);

#endif

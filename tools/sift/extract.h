/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_EXTRACT_H
#define TOOLS_SIFT_EXTRACT_H

#include <stdbool.h>

#include "sift/label.h"

/* False drops the sample. The label is NULL if it has none, and its call is zero unless it is timed. */
typedef bool extract_judge(const char *event, const struct sift_label *label);

/*
 * Copies a stored profile to a new file, with only some of its samples. They keep their paths, and lose
 * their calls, since the durations stay behind. Returns how many there are, or -1 with errno.
 */
int64_t extract_samples(const char *path, int fd, extract_judge *judge);

#endif

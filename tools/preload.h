/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_PRELOAD_H
#define TOOLS_PRELOAD_H

#include "profile.h"

/* Finds the libraries for --from-main and --markers. Exits if they cannot reach the target. */
void preload_prepare(const struct profile *profile);

/* Puts them in the environment of this process, which is about to become the profiler. */
void preload_export(void);

#endif

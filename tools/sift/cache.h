/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_CACHE_H
#define TOOLS_SIFT_CACHE_H

#include "util/words.h"

/* Keeps them in perf's build-ID cache, unless its configuration says not to. Like perf, it fails in silence. */
void cache_programs(const struct words *names);

/* Returns NULL if the user wants no cache, or if a shortage keeps perf from being asked. The caller frees it. */
char *cache_folder(void);

#endif

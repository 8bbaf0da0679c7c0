/* SPDX-License-Identifier: MIT */
/* Growing arrays (arrput, arrlen) and hash tables (hmput, hmget), from stb_ds. A NULL one is empty. */
#ifndef TOOLS_UTIL_CONTAINERS_H
#define TOOLS_UTIL_CONTAINERS_H

#include <stdlib.h>

#include "util/util.h"

#define STBDS_REALLOC(context, memory, size) allocated(realloc(memory, size))
#define STBDS_FREE(context, memory) free(memory)
#include <stb/stb_ds.h>

/* item points at each element in turn. The array may not grow meanwhile. */
#define for_each(item, array) \
	for (__typeof__(array) item = (array); (array) && item < (array) + arrlen(array); item++)

#endif

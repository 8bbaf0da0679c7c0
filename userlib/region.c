// SPDX-License-Identifier: MIT
/* The header's open and close as real symbols, for languages that cannot include it. */
#include "internal.h"

#define PERFGATE_REGION_LINKAGE PERFGATE_EXPORT
#include <perfgate/region.h>

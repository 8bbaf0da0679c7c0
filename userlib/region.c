// SPDX-License-Identifier: MIT
/* The functions of <perfgate/region.h> as real symbols, for languages that cannot include it. */
#define perfgate_region_push inline_push
#define perfgate_region_pop inline_pop
#define perfgate_region_open inline_open
#define perfgate_region_close inline_close
#include <perfgate/region.h>
#undef perfgate_region_push
#undef perfgate_region_pop
#undef perfgate_region_open
#undef perfgate_region_close

#include "internal.h"

PERFGATE_EXPORT void perfgate_region_push(const char *name)
{
	inline_push(name);
}

PERFGATE_EXPORT void perfgate_region_pop(void)
{
	inline_pop();
}

PERFGATE_EXPORT void perfgate_region_open(void)
{
	inline_open();
}

PERFGATE_EXPORT void perfgate_region_close(void)
{
	inline_close();
}

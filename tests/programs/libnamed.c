// SPDX-License-Identifier: MIT
/* A library with a region of its own. It is built twice: to be linked, and as a plug-in. */
#include <perfgate/region.h>

#include "work.h"

void in_region(const char *name, long marks, void (*inside)(void))
{
	PERFGATE_REGION(name);

	make_marks(marks);
	if (inside)
		inside();
}

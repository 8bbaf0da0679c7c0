// SPDX-License-Identifier: MIT
/*
 * Turns ITT's pause and resume into calls. A program loads the collector in INTEL_LIBITTNOTIFY64, and
 * binds these by name if INTEL_ITTNOTIFY_GROUPS has "control".
 */
#include <stdatomic.h>
#include <stdbool.h>

#include "proxy.h"

/* The bit of a scope that means the CPU. The others mean accelerators. */
#define ITT_SCOPE_HOST 1

static atomic_bool detached;

/* Without this, ITT would bind only its oldest functions, and not the scoped ones. */
const char *__itt_api_version(void)
{
	return "perfgate " PERFGATE_VERSION;
}

void __itt_pause(void)
{
	proxy_close();
}

void __itt_resume(void)
{
	if (!detached)
		proxy_open();
}

void __itt_pause_scoped(int scope)
{
	if (scope & ITT_SCOPE_HOST)
		__itt_pause();
}

void __itt_resume_scoped(int scope)
{
	if (scope & ITT_SCOPE_HOST)
		__itt_resume();
}

/* Unlike a pause, this is final. */
void __itt_detach(void)
{
	detached = true;
	proxy_close();
}

// SPDX-License-Identifier: MIT
/*
 * Turns other profilers' markers into calls. It is both a collector for Intel's ITT library, named
 * in INTEL_LIBITTNOTIFY64, and a preloaded library that stands before MPI's MPI_Pcontrol.
 *
 * A collector that exports no __itt_api_version has its functions bound by name, one by one.
 */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "proxy.h"

typedef int pcontrol_function(int level, ...);

static atomic_bool detached;

void __itt_pause(void)
{
	proxy_close();
}

void __itt_resume(void)
{
	if (!detached)
		proxy_open();
}

/* Unlike a pause, this is final. */
void __itt_detach(void)
{
	detached = true;
	proxy_close();
}

static pcontrol_function *next_pcontrol(void)
{
	static pcontrol_function *_Atomic next;

	if (!next)
		next = dlsym(RTLD_NEXT, "MPI_Pcontrol");
	return next;
}

/* Levels above 1 belong to other tools, some of which take a label or two after the level. */
int MPI_Pcontrol(int level, ...)
{
	void *first, *second, *third;
	pcontrol_function *next;
	va_list args;
	int result;

	if (level == 0)
		proxy_close();
	va_start(args, level);
	first = va_arg(args, void *);
	second = va_arg(args, void *);
	third = va_arg(args, void *);
	va_end(args);
	/* An MPI library that was loaded privately cannot be found, but its own does nothing. */
	next = next_pcontrol();
	result = next ? next(level, first, second, third) : 0;
	if (level == 1)
		proxy_open();
	return result;
}

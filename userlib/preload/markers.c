// SPDX-License-Identifier: MIT
/*
 * Turns other profilers' markers into calls. It is both a collector for Intel's ITT library, named
 * in INTEL_LIBITTNOTIFY64, and a preloaded library that stands before MPI_Pcontrol in C and Fortran.
 *
 * ITT binds by name the functions of the groups in INTEL_ITTNOTIFY_GROUPS.
 */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "proxy.h"

/* The bit of a scope that means the CPU. The others mean accelerators. */
#define ITT_SCOPE_HOST 1

typedef int pcontrol_function(int level, ...);
typedef void fortran_function(const int *level, int *error);
typedef void *_Atomic next_function;

static atomic_bool detached;

/* Some Fortran bindings call the C one, which must not move the gate a second time. */
static __thread int pcontrol_depth;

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

/* An MPI library that was loaded privately cannot be found, but its own function does nothing. */
static void *find_next(next_function *next, const char *name)
{
	if (!*next)
		*next = dlsym(RTLD_NEXT, name);
	return *next;
}

static void begin_pcontrol(int level)
{
	if (!pcontrol_depth++ && level == 0)
		proxy_close();
}

static void end_pcontrol(int level)
{
	if (!--pcontrol_depth && level == 1)
		proxy_open();
}

/* Levels above 1 belong to other tools, some of which take a label or two after the level. */
int MPI_Pcontrol(int level, ...)
{
	static next_function found;
	void *first, *second, *third;
	pcontrol_function *next;
	va_list args;
	int result;

	begin_pcontrol(level);
	va_start(args, level);
	first = va_arg(args, void *);
	second = va_arg(args, void *);
	third = va_arg(args, void *);
	va_end(args);
	next = find_next(&found, "MPI_Pcontrol");
	result = next ? next(level, first, second, third) : 0;
	end_pcontrol(level);
	return result;
}

/* Only some bindings have the second argument, so it is passed on and never used. */
static void fortran_pcontrol(next_function *found, const char *name, const int *level, int *error)
{
	fortran_function *next;

	begin_pcontrol(*level);
	next = find_next(found, name);
	if (next)
		next(level, error);
	end_pcontrol(*level);
}

#define FORTRAN_PCONTROL(name)                                 \
	void name(const int *level, int *error)                \
	{                                                      \
		static next_function found;                    \
		fortran_pcontrol(&found, #name, level, error); \
	}

/* Most of these go straight to PMPI_Pcontrol. Compilers spell each name in one of four ways. */
FORTRAN_PCONTROL(mpi_pcontrol)
FORTRAN_PCONTROL(mpi_pcontrol_)
FORTRAN_PCONTROL(mpi_pcontrol__)
FORTRAN_PCONTROL(MPI_PCONTROL)
FORTRAN_PCONTROL(mpi_pcontrol_f08)
FORTRAN_PCONTROL(mpi_pcontrol_f08_)
FORTRAN_PCONTROL(mpi_pcontrol_f08__)
FORTRAN_PCONTROL(MPI_PCONTROL_F08)

/* The standard's names for bindings that are declared with BIND(C). */
FORTRAN_PCONTROL(MPI_Pcontrol_f)
FORTRAN_PCONTROL(MPI_Pcontrol_f08)

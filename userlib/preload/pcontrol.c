// SPDX-License-Identifier: MIT
/* Turns MPI_Pcontrol into calls, by standing before it in C and Fortran. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>

#include "proxy.h"

typedef int pcontrol_function(int level, ...);
typedef void fortran_function(const int *level, int *error);
typedef void *_Atomic next_function;

/* Some Fortran bindings call the C one, which must not move the gate a second time. */
static __thread int pcontrol_depth;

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

// SPDX-License-Identifier: MIT
/*
 * Asks for its tool as Kokkos does, and prints which variables it finds. With NEW, it is one from 3.7 on.
 * With EARLY, it is a library that reads a variable while it is being relocated, as some do to choose code.
 */
#include <stdio.h>
#include <stdlib.h>

#ifdef EARLY
static int answer(void)
{
	return 0;
}

static int (*choose(void))(void)
{
	return getenv("NO_SUCH_VARIABLE") ? NULL : answer;
}

static int chosen(void) __attribute__((ifunc("choose")));

int early(void)
{
	return chosen();
}
#else
int early(void);

int main(void)
{
	if (getenv("KOKKOS_PROFILE_LIBRARY"))
		puts("old");
#ifdef NEW
	if (getenv("KOKKOS_TOOLS_LIBS"))
		puts("new");
#endif
	return early();
}
#endif

// SPDX-License-Identifier: MIT
/*
 * Kokkos before 3.7 knows only KOKKOS_PROFILE_LIBRARY, and every later one prints a warning when that is
 * set. The command cannot tell which one a script or mpirun will start, so it sets both variables, and
 * this hides the old one from a Kokkos that knows the new one.
 */
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "binding.h"

#define OLD_VARIABLE "KOKKOS_PROFILE_LIBRARY"
#define NEW_VARIABLE "KOKKOS_TOOLS_LIBS"

/* Other constructors run before ours, and an allocator's cannot bear a call of dlsym(). */
static char *(*volatile next_getenv)(const char *name) = secure_getenv;

static __attribute__((constructor)) void find_next_getenv(void)
{
	next_getenv = dlsym(RTLD_NEXT, "getenv");
}

/* The name that Kokkos asks for is a literal, so it lies among that Kokkos's other literals. */
static int has_new_variable_beside(struct dl_phdr_info *file, size_t size, void *name)
{
	(void)size;
	for (int i = 0; i < file->dlpi_phnum; i++) {
		typeof(file->dlpi_phdr) segment = &file->dlpi_phdr[i];
		uintptr_t start = file->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
		    (uintptr_t)name - start < segment->p_filesz)
			return !!memmem((const void *)start, segment->p_filesz, NEW_VARIABLE,
					strlen(NEW_VARIABLE));
	}
	return 0;
}

EXPORT char *getenv(const char *name)
{
	/* An IFUNC resolver can ask before this file is relocated. The C library has no answer then either. */
	if (!next_getenv)
		return NULL;
	if (!strcmp(name, OLD_VARIABLE) && binding_is_chosen(FAMILY_KOKKOS) &&
	    next_getenv(NEW_VARIABLE) && dl_iterate_phdr(has_new_variable_beside, (void *)name))
		return NULL;
	return next_getenv(name);
}

// SPDX-License-Identifier: MIT
/* What the families that bind by preloading need: the real functions, and whether they are wanted. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "binding.h"

_Atomic unsigned int binding_families;

unsigned int binding_read_families(void)
{
	const char *mask = getenv(BRIDGE_FAMILIES);

	binding_families = strtoul(mask ?: "0", NULL, 10) | 1U << FAMILY_COUNT;
	return binding_families;
}

static bool is_ours(void *address)
{
	Dl_info ours, its;

	return dladdr((void *)is_ours, &ours) && dladdr(address, &its) &&
	       ours.dli_fbase == its.dli_fbase;
}

/* A plug-in's calls come here too, but RTLD_NEXT does not see the libraries that it has brought. */
static void *find_in_private_files(const char *symbol)
{
	void *program = dlopen(NULL, RTLD_LAZY);
	struct link_map *file = NULL;

	if (!program || dlinfo(program, RTLD_DI_LINKMAP, (void *)&file))
		return NULL;
	while ((file = file->l_next)) {
		void *handle = dlopen(file->l_name, RTLD_LAZY | RTLD_NOLOAD);
		void *address = handle ? dlsym(handle, symbol) : NULL;

		/* Its handle stays open, so that the address stays good. */
		if (address && !is_ours(address))
			return address;
		if (handle)
			dlclose(handle);
	}
	return NULL;
}

void *binding_find(const char *symbol)
{
	int error = errno;
	void *address = dlsym(RTLD_NEXT, symbol) ?: find_in_private_files(symbol);

	dlerror();
	errno = error;
	return address;
}

void *binding_resolve(struct original *original)
{
	original->address = binding_find(original->symbol);
	if (original->address)
		return original->address;
	fprintf(stderr,
		"perfgate: the program calls %s, which none of its libraries has. Give --markers a list without that family\n",
		original->symbol);
	abort();
}

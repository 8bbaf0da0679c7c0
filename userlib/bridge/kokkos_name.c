// SPDX-License-Identifier: MIT
/*
 * Kokkos names a kernel that has no label by its types, as FUNCTOR or FUNCTOR/TAG. Before 4.5 those
 * are mangled. Either way, the arguments of templates soon make them too long for a path.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "binding.h"
#include "handles.h"
#include "kokkos_name.h"
#include "names.h"

#define DIGITS "0123456789"
#define ELIDED "<...>"

static char *(*_Atomic demangle)(const char *name, char *buffer, size_t *size, int *status);

/* Only a class is taken for a type. Built-in ones are letters alone, as many labels are. */
static bool may_be_class(const char *name)
{
	return name[0] && strchr("NSZ" DIGITS, name[0]) && strpbrk(name, DIGITS);
}

/* "2D" is a label far more often than a struct D. */
static bool may_be_mangled(const char *name)
{
	return may_be_class(name) && strlen(name) > 2 && !strchr(name, ' ');
}

/* By the program's own C++ library: to load another could change what the program loads later. */
static char *demangled_type(const char *type)
{
	static atomic_bool searched;
	int status;

	if (!searched) {
		demangle = binding_find("__cxa_demangle");
		searched = true;
	}
	return demangle && may_be_class(type) ? demangle(type, NULL, NULL, &status) : NULL;
}

/* NULL for a label. */
static char *demangled(const char *name)
{
	const char *slash = strchrnul(name, '/');
	char *mangled = strndup(name, slash - name);
	char *functor = mangled ? demangled_type(mangled) : NULL, *tag, *both;

	free(mangled);
	if (!functor || !*slash)
		return functor;
	tag = demangled_type(slash + 1);
	if (!tag || asprintf(&both, "%s/%s", functor, tag) < 0)
		both = NULL;
	free(functor);
	free(tag);
	return both;
}

/* A tag that is a member of its functor names that too. */
static const char *without_repetition(const char *name)
{
	const char *slash = strchr(name, '/');
	size_t length = slash ? slash - name : 0;

	if (slash && !strncmp(name, slash + 1, length) && !strncmp(slash + 1 + length, "::", 2))
		return slash + 1;
	return name;
}

static char *closing_bracket(char *opening)
{
	for (int depth = 0; *opening; opening++) {
		depth += (*opening == '<') - (*opening == '>');
		if (!depth)
			return opening;
	}
	return NULL;
}

/* Elides the longest list of a template's arguments. Returns false if none is left. */
static bool elide_arguments(char *name)
{
	char *best = NULL;
	size_t most = strlen(ELIDED);

	for (char *at = strchr(name, '<'); at; at = strchr(at + 1, '<')) {
		char *end = closing_bracket(at);
		size_t length = end ? end + 1 - at : 0;

		/* GCC writes a lambda as f()::<lambda(int)>. */
		if (length > most && at > name && at[-1] != ':') {
			best = at;
			most = length;
		}
	}
	if (best)
		memmove(mempcpy(best, ELIDED, strlen(ELIDED)), best + most,
			strlen(best + most) + 1);
	return best;
}

static char *fit_types(char *text, const char *name)
{
	char *summary = name_fits(name) ? NULL : strdup(without_repetition(name));

	if (!summary)
		return name_fit(text, name);
	while (strlen(summary) > NAME_SUMMARY && elide_arguments(summary))
		;
	name_abbreviate(text, summary, name);
	free(summary);
	return text;
}

static void fill_kernel(void *handle, const char *name)
{
	char *readable = demangled(name);

	fit_types(handle, readable ?: name);
	free(readable);
}

/* Labels can be numbered without end, so only the names of types are remembered. */
static bool is_of_types(const char *name)
{
	char *readable = may_be_mangled(name) ? demangled(name) : NULL;
	bool was_mangled = readable;

	free(readable);
	return was_mangled || (!name_fits(name) && strchr(name, '<'));
}

const char *kokkos_kernel_name(const char *name)
{
	static const struct handles kernels = { RANGE_TEXT, fill_kernel };
	const char *known;
	int error;

	if (!name || (!may_be_mangled(name) && name_fits(name)))
		return name;
	error = errno;
	known = handle_find(&kernels, name);
	if (!known && is_of_types(name))
		known = handle_for(&kernels, name);
	errno = error;
	return known ?: name;
}

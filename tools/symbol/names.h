/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOL_NAMES_H
#define TOOLS_SYMBOL_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* How well a name that the user gave fits a function's. The better fit is the smaller. */
enum fit {
	FIT_SYMBOL, /* the symbol itself, or its address */
	FIT_WHOLE,
	FIT_ABBREVIATED, /* without return type, parameters, template arguments or Rust's trait */
	FIT_TAIL, /* also without its first namespaces, classes or modules */
	FIT_STANDARD_TAIL, /* the same, of a function of the language's own library */
	FIT_NONE,
};

/* Rewrites a demangled name as "T::f" or "<T as Trait>::f", whatever its mangling. Frees it. */
char *name_from_rust(char *name);

enum fit name_fit(const char *wanted, const char *readable);

/* Without return type, parameters and template arguments. The caller frees it. */
char *name_bare(const char *name);

/* Whether they are two instances of a template or of a generic function. */
bool names_are_instances(const char *a, const char *b);

/* How unlike they are: small for a likely slip, and SIZE_MAX if they have nothing in common. */
size_t name_distance(const char *wanted, const char *readable);

#endif

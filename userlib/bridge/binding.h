/* SPDX-License-Identifier: MIT */
#ifndef BRIDGE_BINDING_H
#define BRIDGE_BINDING_H

#include <stdbool.h>

#include "protocol.h"

#define EXPORT __attribute__((visibility("default")))

/* A function that this library stands before. */
struct original {
	void *_Atomic address;
	const char *symbol;
};

/* NULL if no other loaded file has it. */
void *binding_find(const char *symbol);
void *binding_resolve(struct original *original);

static inline void *binding_original(struct original *original)
{
	return original->address ?: binding_resolve(original);
}

extern __attribute__((visibility("hidden"))) _Atomic unsigned int binding_families;
unsigned int binding_read_families(void);

/* Only families that bind by preloading have to ask. */
static inline bool binding_is_chosen(enum family family)
{
	unsigned int known = binding_families;

	return (known & 1U << family) || (!known && (binding_read_families() & 1U << family));
}

#endif

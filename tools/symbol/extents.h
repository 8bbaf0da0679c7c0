/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOL_EXTENTS_H
#define TOOLS_SYMBOL_EXTENTS_H

#include "symbol/elf_file.h"

/* The code of a function, or of its cold part. */
struct extent {
	uint64_t start, end;
	bool has_landing_pads; /* code that only an exception leads to */
};

struct extents *extents_read(const struct elf_file *file);
void extents_free(struct extents *extents);

/* The one that holds an address, or NULL. */
const struct extent *extents_find(const struct extents *extents, uint64_t address);

/* The first that starts at an address or after it, or NULL. */
const struct extent *extents_from(const struct extents *extents, uint64_t address);

/* Whether the unwind table says that the function has a frame on the stack at that instruction. */
bool extents_has_frame(const struct extents *extents, uint64_t address);

#endif

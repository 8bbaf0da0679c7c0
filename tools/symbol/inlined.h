/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOL_INLINED_H
#define TOOLS_SYMBOL_INLINED_H

#include "symbol/elf_file.h"

#define FIX_INLINED "Give --function its caller, or rebuild it with the attribute noinline"

/* Both return 0 for a file that has no DWARF. */

/* The places, outside all the functions, where the one with this entry_point.given was inlined. */
size_t inlined_count(const struct entry_point *entries, size_t count, const char *given);

/* The places where a function that has no symbol was inlined. */
size_t inlined_count_by_name(const struct elf_file *file, const char *name);

#endif

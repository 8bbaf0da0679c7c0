/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOL_DEMANGLE_H
#define TOOLS_SYMBOL_DEMANGLE_H

#include "symbol/elf_file.h"

/* The length of a symbol without its version and the suffix of a compiler's clone. */
size_t symbol_stem_length(const char *symbol);

/* Whether it is the rarely run part of a function, which is jumped to from inside that function. */
bool symbol_is_cold(const char *symbol);

bool symbol_is_mangled(const char *symbol);

/* Gives each function of a file its readable name. */
void demangle_file(struct elf_file *file);

#endif

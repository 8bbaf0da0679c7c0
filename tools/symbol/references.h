/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOL_REFERENCES_H
#define TOOLS_SYMBOL_REFERENCES_H

#include "symbol/elf_file.h"

/* Addresses in code. Each lies in an instruction that may call a function, jump to it or load it. */
struct references {
	uint64_t *list;
};

/* Returns false if the function can be reached in other ways too: it is exported, or data points to it. */
bool references_find(const struct elf_file *file, uint64_t function, struct references *found);

#endif

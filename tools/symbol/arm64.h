/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOL_ARM64_H
#define TOOLS_SYMBOL_ARM64_H

#include "symbol/elf_file.h"
#include "symbol/instruction.h"

/* Returns false if none is there. */
bool arm64_decode(const struct elf_file *file, uint64_t address, struct instruction *instruction);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOL_X86_H
#define TOOLS_SYMBOL_X86_H

#include "symbol/elf_file.h"
#include "symbol/instruction.h"

/* Returns false if none is there. What it tells of an indirect jump rests on the calls before. */
bool x86_decode(const struct elf_file *file, uint64_t address, struct instruction *instruction);

#endif

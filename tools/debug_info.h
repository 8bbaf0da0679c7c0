/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DEBUG_INFO_H
#define TOOLS_DEBUG_INFO_H

#include "elf_file.h"
#include "libdw.h"

/* Adds the functions that only a file's debug file names. The first call moves file->symbols. */
void debug_info_load(struct elf_file *file);

/* The DWARF of a loaded file, or NULL. Add *bias to its addresses. */
Dwarf *debug_info_dwarf(const struct elf_file *file, Dwarf_Addr *bias);

/* Accepts NULL. */
void debug_info_free(struct debug_info *debug);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOL_DEBUG_INFO_H
#define TOOLS_SYMBOL_DEBUG_INFO_H

#include <sys/types.h>

#include "symbol/libdw.h"

/* For those who call libdw without opening any. */
void debug_info_load_libdw(void);

/* The name is the file's path under the root directory of that process, or of ours for 0. It is kept. */
struct debug_info *debug_info_open(int fd, const char *name, pid_t process);

/* The symbols of the file's debug file. An entry's name may be NULL. */
int debug_info_symbol_count(const struct debug_info *debug);
const char *debug_info_symbol(const struct debug_info *debug, int index, GElf_Sym *entry);

/* NULL if there is none. Add *bias to its addresses. */
Dwarf *debug_info_dwarf(const struct debug_info *debug, Dwarf_Addr *bias);

/* Accepts NULL. */
void debug_info_free(struct debug_info *debug);

#endif

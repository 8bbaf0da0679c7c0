/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOLS_H
#define TOOLS_SYMBOLS_H

#include "elf_file.h"

struct match {
	struct elf_file *file;
	const struct symbol *symbol;
};

/* The entry points of one function: its versions, and the clones that a compiler made of it. */
struct matches {
	struct match *list;
	size_t count;
};

/* Adds those in a file. The name is a symbol, a C++ name, or an address such as 0x11a0. */
void symbols_find(struct matches *matches, struct elf_file *file, const char *name);

/* Exits with a list of them if they are not all the same function. */
void symbols_require_one(const struct matches *matches, const char *name);

/* Exits with a list of similar names in a file, the files after it if whole_list, and more. */
_Noreturn void symbols_die_of_unknown(const char *name, const struct elf_file *file,
				      bool whole_list, const struct elf_file *more);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOL_SYMBOLS_H
#define TOOLS_SYMBOL_SYMBOLS_H

#include "symbol/elf_file.h"
#include "symbol/names.h"

struct match {
	struct elf_file *file;
	const struct symbol *symbol;
};

/* The entry points of one function: its versions, instances, and the clones that a compiler made. */
struct matches {
	struct match *list;
};

/* Adds those in a file that fit the name best, unless even they fit worse than the worst. */
void symbols_find(struct matches *matches, struct elf_file *file, const char *name, enum fit worst);

/* Exits with a list of them if they are not all the same function. */
void symbols_require_one(const struct matches *matches, const char *name);

/* Exits with a list of similar names in a file, the files after it if whole_list, and more. */
_Noreturn void symbols_die_of_unknown(const char *name, struct elf_file *file, bool whole_list,
				      struct elf_file *more);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TRIGGER_FUNCTIONS_H
#define TOOLS_TRIGGER_FUNCTIONS_H

#include "symbol/exits.h"
#include "symbol/target_files.h"
#include "util/words.h"

/* The functions that --function names. */
struct functions {
	const struct target *target;
	struct target_files files;
	struct elf_file *other_files;
	struct entry_point *entries;
	struct exits exits;
	struct entry_point *jumps; /* longjmp and its kin, if the target uses them */
	bool are_regions;
	struct words matched; /* the names that entries have got from patterns */
	struct words notes; /* a line on what each pattern matched */
};

struct functions *functions_new(const struct target *target);

/* Keeps "[FILE:]SYMBOL". Exits unless that is one function, or a pattern of some, which can be probed. */
void functions_add(struct functions *functions, const char *spec);

/* After the last of those: adds the exits by which exceptions and longjmp leave them. */
void functions_add_unwinding(struct functions *functions);

/* Opens the FILE of a --usdt, and watches its longjmp calls too. */
const struct elf_file *functions_open_file(struct functions *functions, const char *path);

/* Accepts NULL. */
void functions_free(struct functions *functions);

#endif

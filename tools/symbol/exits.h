/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOL_EXITS_H
#define TOOLS_SYMBOL_EXITS_H

#include "symbol/elf_file.h"

#define MOST_FILE_LISTS 3

/*
 * The instructions at which calls end. A probe on one ends each call that began no higher on the stack,
 * so it does no harm that other functions reach it too.
 */
struct exits {
	struct elf_file *const
		*files[MOST_FILE_LISTS]; /* the lists in which imports are looked up */
	struct places places;
	struct code *code;
	bool may_lead_anywhere; /* some tail call has not been followed */
};

/*
 * Adds the returns of a function and of all that it tail-calls, and sets the offset for the probe on its
 * entry. Returns NULL, or else why they cannot be found and what to do, which the caller frees.
 */
char *exits_add_function(struct exits *exits, struct entry_point *entry);

/* Adds the places where a file's unwinder and its longjmp go on in an outer frame. */
void exits_add_unwinding(struct exits *exits, const struct elf_file *file);

/* Whether the code that has been added may jump to that entry, so that it is reached twice in one call. */
bool exits_lead_to(struct exits *exits, const struct entry_point *entry);

/* Whether the probe on that entry lies on an exit. */
bool exits_include(struct exits *exits, const struct entry_point *entry);

void exits_free(struct exits *exits);

#endif

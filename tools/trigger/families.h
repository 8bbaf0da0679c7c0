/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TRIGGER_FAMILIES_H
#define TOOLS_TRIGGER_FAMILIES_H

#include "../../userlib/bridge/protocol.h"
#include "symbol/elf_file.h"

#define ALL_FAMILIES ((1U << FAMILY_COUNT) - 1)
#define CONTROL_FAMILY (1U << FAMILY_CONTROL)

/* As --markers takes them. */
extern const char *const family_names[FAMILY_COUNT];

/* A family of other tools' markers. Each list ends with NULL. */
struct family_traits {
	const char *title;
	const char *variables[3]; /* which name the tool that it loads */
	const char *function; /* one that is stood before, by preloading */
	const char *text; /* one that the library with that function has, even if it is stripped */
};

extern const struct family_traits families[FAMILY_COUNT];

enum presence {
	FAMILY_ABSENT,
	FAMILY_PRESENT,
	FAMILY_HIDDEN, /* it is linked into the program, where preloading does not reach */
};

enum presence family_in_file(enum family family, const struct elf_file *file);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TRIGGER_PAIRS_H
#define TOOLS_TRIGGER_PAIRS_H

#include "trigger/functions.h"

#define NO_NOTE (-1)

/* A region of --usdt. */
struct pair {
	char *name;
	struct places begins, ends;
	int note; /* the argument of its opening probe that is each call's note, or NO_NOTE */
};

struct pairs {
	struct pair *list;
};

/* Adds what one --usdt names, from the files that the functions know. Exits if that is nothing. */
void pairs_add(struct pairs *pairs, struct functions *functions, const char *spec);

/* Whether a --usdt ends with @argN, or tries to. */
bool pairs_has_note(const char *spec);

void pairs_free(struct pairs *pairs);

#endif

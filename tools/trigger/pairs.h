/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TRIGGER_PAIRS_H
#define TOOLS_TRIGGER_PAIRS_H

#include "trigger/functions.h"

/* A region of --usdt. */
struct pair {
	char *name;
	struct places begins, ends;
};

struct pairs {
	struct pair *list;
};

/* Adds what one --usdt names, from the files that the functions know. Exits if that is nothing. */
void pairs_add(struct pairs *pairs, struct functions *functions, const char *spec);

void pairs_free(struct pairs *pairs);

#endif

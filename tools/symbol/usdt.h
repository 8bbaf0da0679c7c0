/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOL_USDT_H
#define TOOLS_SYMBOL_USDT_H

#include "symbol/elf_file.h"

/* One place of a USDT probe. Its name is the symbol of that place. */
struct usdt_site {
	const char *provider;
	struct entry_point place;
};

struct usdt_sites {
	struct usdt_site *list;
};

/* Two probes such as query__start and query__done, in a file. Each has one place here. */
struct usdt_pair {
	char *name; /* what theirs begin with */
	const struct usdt_site *begin, *end;
};

struct usdt_pairs {
	struct usdt_pair *list;
};

/* Adds those of a file. Their names last as long as that is open. */
void usdt_read(struct usdt_sites *sites, const struct elf_file *file);

/* By provider and name. They point into the sites. */
struct usdt_pairs usdt_find_pairs(const struct usdt_sites *sites);
void usdt_free_pairs(struct usdt_pairs *pairs);

#endif

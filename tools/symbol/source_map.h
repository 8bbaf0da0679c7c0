/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOL_SOURCE_MAP_H
#define TOOLS_SYMBOL_SOURCE_MAP_H

#include "symbol/elf_file.h"

/* One of the functions that an instruction belongs to, and the line that this has got to. */
struct source_step {
	const char
		*inlined; /* its symbol, or else its name; NULL for the one that is not inlined */
	const char *path; /* NULL if the line is not known */
	const char *folder; /* of the compilation, for a path that is relative; or NULL */
	unsigned int line;
	bool has_marker; /* the function begins a region somewhere, or one inlined in it does */
};

/* Takes the file over. */
struct source_map *source_map_open(struct elf_file *file);

/*
 * The address that lies offset bytes into the function with that symbol, or 0 if that is in doubt.
 * Static functions can share a name. seen tells them apart: it is the address in memory or in the
 * file, either of which has the same place in a page.
 */
uint64_t source_map_address(struct source_map *map, const char *symbol, uint64_t offset,
			    uint64_t seen);

/*
 * Returns an array of util/containers.h, with the outermost function first. It has at least that one,
 * and lasts until the next call.
 */
const struct source_step *source_map_steps(struct source_map *map, uint64_t address);

/* Accepts NULL. */
void source_map_close(struct source_map *map);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_PATHS_H
#define TOOLS_RECORDING_PATHS_H

#include <stdbool.h>
#include <stdint.h>

#include <perfgate.h>

#include "util/words.h"

/* The same names are the same path, whichever thread has them. */
struct path {
	struct path *outer;
	uint32_t id, levels;
	uint32_t selected; /* a bit for each selected name that it has */
	bool is_cut, has_inner;
	uint32_t row, others_row; /* by sums.c: its own, and that of inner paths that found none */
	char name[PERFGATE_MAX_NAME + 1];
};

extern struct path *empty_path;

/* For a time at which a thread's path was not written down. */
extern struct path *unknown_path;

extern struct path *other_threads_path;

void paths_start(const struct words *selected);
struct path *paths_inside(struct path *outer, const char *name, bool is_cut);

/* NULL if there is none. */
struct path *paths_with_id(uint32_t id);

/* Fills in the path's outermost level, and so on up to itself. */
void path_unfold(struct path *path, struct path *levels[PERFGATE_MAX_LEVELS]);

#endif

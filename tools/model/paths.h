/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_MODEL_PATHS_H
#define TOOLS_MODEL_PATHS_H

#include <stdbool.h>
#include <stdint.h>

#include <perfgate.h>

#include "util/words.h"

#define UNKNOWN_REGION "(unknown)"

struct path {
	struct path *outer;
	uint32_t id, levels;
	uint32_t selected; /* a bit for each selected name that it has */
	bool is_other; /* it stands for all under its outer one that found no room */
	bool is_cut;
	char name[PERFGATE_MAX_NAME + 1];
};

/* Each path, once. The first is the empty one. */
struct paths {
	struct path **list;
	size_t count, most;
	const struct words *selected;
	void *index;
	bool crowded, deep;
};

void paths_begin(struct paths *paths, size_t most, const struct words *selected);

/* The path after a push, which is the same one for recursion and past the last level. */
struct path *paths_push(struct paths *paths, struct path *outer, const char *name, size_t size);

void paths_free(struct paths *paths);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_FLAME_H
#define TOOLS_DIFF_FLAME_H

#include "diff/comparison.h"

/* A node of the flame graph of both builds. */
struct flame_node {
	char *name;
	bool is_region;
	size_t depth;
	/* For each run, with the old build's regions scaled to the new one's calls. */
	double amounts[NR_AGES];
};

/* Returns an array of util/containers.h, outer before inner, without nodes that are too small to see. */
struct flame_node *flame_of(const struct comparison *comparison, const char *event);
void flame_free(struct flame_node *nodes);

#endif

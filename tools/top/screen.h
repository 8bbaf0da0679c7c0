/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TOP_SCREEN_H
#define TOOLS_TOP_SCREEN_H

#include "top/tree.h"

struct screen {
	struct tree tree;
	const char *title; /* not escaped */
	const char *notice; /* in place of the list of keys; may be NULL */
	bool is_paused;
	bool shows_output; /* in place of the tree */
	const struct row *selected; /* NULL stays on the first line */
	size_t first_line, page;
};

void screen_draw(struct screen *screen);

/* Acts on the keys that have been pressed. Returns true if one was q. */
bool screen_take_keys(struct screen *screen);

#endif

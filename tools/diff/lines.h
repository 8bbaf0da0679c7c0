/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_LINES_H
#define TOOLS_DIFF_LINES_H

#include "diff/side.h"

/*
 * Takes the lines of a function in two builds, as arrays of util/containers.h, and rearranges them.
 * Returns the one of more that has gained most, or NULL if none has a fair part of what the function has.
 */
const struct spot *line_that_gained(struct spot *less, struct spot *more, double gain);

#endif

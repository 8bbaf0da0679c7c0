/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_PRINT_H
#define TOOLS_DIFF_PRINT_H

#include "diff/comparison.h"

/* Each prints the outcome of a comparison to stdout. */
void print_diff_as_text(const struct comparison *comparison);
void print_diff_as_markdown(const struct comparison *comparison);
void print_diff_as_json(const struct comparison *comparison);

/* The sides that have the samples need their stacks for this one. */
void print_diff_as_page(const struct comparison *comparison);

#endif

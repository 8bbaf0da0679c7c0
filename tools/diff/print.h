/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_PRINT_H
#define TOOLS_DIFF_PRINT_H

#include "util/json.h"

/* Each prints the result of a comparison to stdout. */
void print_diff_as_text(json_t *result);
void print_diff_as_markdown(json_t *result);
void print_diff_as_json(json_t *result);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_FLAMES_H
#define TOOLS_REPORT_FLAMES_H

#include "report/stacks.h"
#include "util/json.h"

/*
 * The page's flame graphs, in about so many bytes: "frames", each as [name, file, kind, 1 if it holds a
 * marker], and under "events" each one's tree. That is four numbers for each node, outer before inner: its
 * frame, its depth, and its total samples and period. Frame -1 stands for all that was too small to keep
 * in its place.
 */
json_t *flames_json(const struct stack *root, size_t most_bytes);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_ROWS_STORED_H
#define TOOLS_ROWS_STORED_H

#include "rows/rows.h"

/* Puts the latest reading at the end of a perf.data. Returns false, with errno, and the file as it was. */
bool rows_store(const struct rows *rows, bool has_waits, const char *file);

/* The rows at the end of a perf.data, worked out; or NULL if it has none. Exits if they are damaged. */
struct rows *rows_load(const char *path, bool *has_waits);

#endif

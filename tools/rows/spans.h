/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_ROWS_SPANS_H
#define TOOLS_ROWS_SPANS_H

#include "rows/rows.h"

/* Works out which rows are those of spans, and the settled part of each row's latest reading. */
void spans_settle(struct rows *rows);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_ROWS_RATIOS_H
#define TOOLS_ROWS_RATIOS_H

#include "rows/rows.h"

struct ratio {
	char *name;
	size_t above, below; /* quantities */
	bool percent;
};

/* Those that the counters allow, ended by one with no name. */
struct ratio *ratios_find(const struct rows *rows);
void ratios_free(struct ratio *ratios);

/* Of a row's totals. NAN if it has nothing to divide by. */
double ratio_of(const struct ratio *ratio, const struct row *row);

#endif

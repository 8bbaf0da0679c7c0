/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_PHRASES_H
#define TOOLS_DIFF_PHRASES_H

#include "diff/comparison.h"

/* The pieces that the text, the Markdown and the page share. The caller frees each char *. */

enum column {
	COLUMN_OLD,
	COLUMN_NEW,
	COLUMN_CHANGE,
	COLUMN_INTERVAL,
	COLUMN_REMARK,
	NR_COLUMNS,
};

/* The cells of a region's line in the table of a metric; or, without a region, their headings. */
struct words phrase_cells(const struct comparison *comparison, const struct metric *metric,
			  const struct region *region);
bool column_is_shown(const struct comparison *comparison, size_t column);
bool metric_has_table(const struct comparison *comparison, const struct metric *metric);

/* An array of the regions in a table. If there are too many, regressions come first, and then other news. */
const struct region **table_lines(const struct comparison *comparison, const struct metric *metric,
				  size_t most);

/* What follows a metric's name: " per call", or the like. */
const char *phrase_basis(const struct comparison *comparison, const struct metric *metric);

/* As "80.0 us". */
char *phrase_amount(double amount, const char *metric);

/* As "+80.0 us". */
char *phrase_difference(const struct cause *cause);

/* As "parse.c:42", or "parse.c:42, in hash". It is not escaped. NULL if the line is not known. */
char *phrase_line(const struct cause *cause);

/* What ends a cause's line: ", which may be noise", or the like, or nothing. */
const char *phrase_caveat(const struct cause *cause);

/* A region's name in it is escaped for a terminal, and stands between quotes. NULL if no verdict was wanted. */
char *phrase_verdict(const struct comparison *comparison, const char *quote);

#endif

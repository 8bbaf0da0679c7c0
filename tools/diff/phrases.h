/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_PHRASES_H
#define TOOLS_DIFF_PHRASES_H

#include "diff/comparison.h"

/* The pieces that the text and the Markdown of a result share. The caller frees each char *. */

enum column {
	COLUMN_OLD,
	COLUMN_NEW,
	COLUMN_CHANGE,
	COLUMN_CHANCE,
	COLUMN_REMARK,
	NR_COLUMNS,
};

/* The cells of a region's line in the table of a metric; or, without a region, their headings. */
struct words phrase_cells(const json_t *result, const json_t *metric, const json_t *region);

/* Whether a metric has a table; and whether a region's line in it has any news. */
bool metric_has_table(const json_t *result, const json_t *metric);
bool line_has_news(const json_t *metric, const json_t *region);

/* What follows a metric's name: " per call", or the like. */
const char *phrase_basis(const json_t *metric);

/* As "+80.0 us". */
char *phrase_difference(const json_t *cause);

/* One sentence, with no name in it. NULL without --fail-above. */
char *phrase_verdict(const json_t *result);

#define WITHIN_SAMPLES_NOISE "within the noise of the samples"

#endif

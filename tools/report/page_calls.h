/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_PAGE_CALLS_H
#define TOOLS_REPORT_PAGE_CALLS_H

#include "report/study.h"

/*
 * For each study a list of calls, the slowest first: its worst ones, and one from each bucket of its
 * histogram, in about so many bytes together. The studies need their buckets filled.
 */
json_t *page_calls_json(const struct profile *profile, struct study *const *studies, size_t count,
			size_t most_bytes);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_CORE_KINDS_H
#define TOOLS_DIFF_CORE_KINDS_H

#include <jansson.h>

#include "util/words.h"

/* Gives a profile that was saved as JSON the events that its perf.data would have. chosen may be NULL. */
void core_kinds_join(json_t *report, const struct words *chosen);

#endif

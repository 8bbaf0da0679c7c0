/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_SHAPE_H
#define TOOLS_REPORT_SHAPE_H

#include <jansson.h>

/* Returns a key of the report whose value is not as perfgate writes it, or NULL. Unknown keys may be anything. */
const char *shape_find_fault(json_t *report);

#endif

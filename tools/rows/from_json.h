/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_ROWS_FROM_JSON_H
#define TOOLS_ROWS_FROM_JSON_H

#include <jansson.h>

#include "rows/rows.h"

/*
 * The rows of a report whose shape has been checked, with their figures as stored. NULL if none has
 * more than samples. Exits if they are damaged; shown is the file's name for that message.
 */
struct rows *rows_from_json(json_t *report, const char *shown);

/* A stored amount as an integer. 0 for anything that is no number. */
uint64_t amount_from_json(const json_t *value);

#endif

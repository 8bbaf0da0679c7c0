/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_SOURCE_TEXT_H
#define TOOLS_REPORT_SOURCE_TEXT_H

#include "report/places.h"

/*
 * The beginning of a line's code, for a terminal. NULL if its file is not there, or is newer than the
 * program and so may have other lines now. The caller frees it.
 */
char *source_text(const struct source_line *line);

#endif

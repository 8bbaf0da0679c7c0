/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_H
#define TOOLS_REPORT_H

#include <stdio.h>

#include "profile.h"
#include "warnings.h"

void report_closing_line(const struct profile *profile);
void report_json(FILE *file, const struct profile *profile, const struct warning *warnings);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_SUMMARY_H
#define TOOLS_RUN_SUMMARY_H

#include <stdio.h>

#include "run/warnings.h"

void summary_print_line(const struct plan *plan, const struct result *result);
void summary_print_json(FILE *file, const struct plan *plan, const struct result *result,
			const struct warning *warnings);

#endif

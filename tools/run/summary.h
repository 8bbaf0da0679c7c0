/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_SUMMARY_H
#define TOOLS_RUN_SUMMARY_H

#include <stdio.h>

#include "run/warnings.h"

void summary_print_line(const struct plan *plan, const struct result *result);
json_t *summary_json(const struct plan *plan, const struct result *result,
		     const struct warning *warnings);
void summary_print_json(FILE *file, const struct plan *plan, const struct result *result,
			const struct warning *warnings);

/* Call right before the profiler starts. */
void summary_note_start(const struct plan *plan, struct result *result);

/* Puts the JSON at the end of a labelled profile, if the run made one. Returns false on failure. */
bool summary_store(const struct plan *plan, const struct result *result,
		   const struct warning *warnings);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_WARNINGS_H
#define TOOLS_RUN_WARNINGS_H

#include "run/plan.h"
#include "run/result.h"

struct warning {
	struct warning *next;
	const char *id;
	char *message;
};

/* The ways in which the result of a finished run could mislead. NULL for a correct run. */
struct warning *warnings_find(const struct plan *plan, const struct result *result);
void warnings_print(const struct warning *list);
void warnings_free(struct warning *list);

#endif

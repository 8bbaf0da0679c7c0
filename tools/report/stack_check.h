/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_STACK_CHECK_H
#define TOOLS_REPORT_STACK_CHECK_H

#include "report/samples.h"

/* Counts the call stacks that end too early. One that is all zeros has seen none. */
struct stack_check {
	struct call_graph recorded;
	uint64_t stacks, broken;
	uint64_t too_deep; /* of the broken ones */
};

/* Takes a sample or a wait that was read with its call chain. */
void stack_check_add(struct stack_check *check, const struct sample *sample);

/* A line with the fix if most are broken, or NULL. The caller frees it. */
char *stack_check_advice(const struct stack_check *check);

#endif

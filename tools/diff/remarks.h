/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_REMARKS_H
#define TOOLS_DIFF_REMARKS_H

#include "diff/comparison.h"

/* Adds the obstacles and notes to an outcome whose regions have been judged. */
void remarks_add(struct comparison *comparison);

/* Adds the notes on profiles that were made after the verdict. trouble is why they name no cause, or NULL. */
void remarks_add_on_profiles(struct comparison *comparison, const char *trouble);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_FUNCTION_NAMES_H
#define TOOLS_REPORT_FUNCTION_NAMES_H

#include <stdbool.h>

/* What tells a function from all others of its file, as encode(int). It lasts as long as the symbol. */
const char *function_signature(const char *symbol);

/* Call when all symbols have been met, and before the next. */
void function_names_settle(void);

/* Its short name, unless another function has that too. It lasts as long as the signature. */
const char *function_shown(const char *signature);

/* A signature without its return type, parameters and qualifiers. The caller frees it. */
char *function_short_name(const char *signature);

#endif

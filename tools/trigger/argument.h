/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TRIGGER_ARGUMENT_H
#define TOOLS_TRIGGER_ARGUMENT_H

#include "symbol/elf_file.h"

/* Where a uprobe's raw data has its first argument: after the common fields and its address. */
#define ARGUMENT_OFFSET 16

/* What makes a uprobe on a USDT probe fetch that argument, from 0, as a string's address. Or exits. */
char *argument_fetch(const struct entry_point *place, int number);

#endif

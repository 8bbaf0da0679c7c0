/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TOP_OUTPUT_H
#define TOOLS_TOP_OUTPUT_H

#include <stdbool.h>

#include "util/words.h"

/* Before the program's process exists. Returns the descriptor to wait on. */
int held_output_open(void);

/* In the program's process, for all of its streams that are the terminal. */
void held_output_enter(void);

/* In perfgate's, for its own messages. */
void held_output_take_messages(void);

/* Returns whether there was more. */
bool held_output_read(void);

/* At most so many of the last lines, without their colours, but not yet escaped. */
struct words held_output_tail(size_t count);

/* Writes it all to the terminal, and holds back no more. */
void held_output_release(void);

#endif

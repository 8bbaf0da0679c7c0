/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TOP_TERMINAL_H
#define TOOLS_TOP_TERMINAL_H

#include <stdbool.h>

/* Whether standard output is a terminal that can show a screen. The rest needs that. */
bool terminal_is_usable(void);

/* Starts ncurses. Returns the descriptor that keys come from. */
int terminal_open(void);

/* Gives the terminal back as it was, and takes it again. */
void terminal_leave(void);
void terminal_return(void);

void terminal_follow_size(void);

#endif

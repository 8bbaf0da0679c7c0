/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TOP_TERMINAL_H
#define TOOLS_TOP_TERMINAL_H

#include <stdbool.h>

/* Whether standard output is a terminal that can show a screen. The rest needs that. */
bool terminal_is_usable(void);

/* Starts ncurses. Takes the descriptor of the program's output, and returns the one that keys come from. */
int terminal_open(int output);

/* Names the target of kill() that is stopped with us, or 0. It is continued if we are killed. */
void terminal_note_stopped(int target);

/* Gives the terminal back as it was, and takes it again. */
void terminal_leave(void);
void terminal_return(void);

void terminal_follow_size(void);

#endif

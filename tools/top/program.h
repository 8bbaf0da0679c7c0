/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TOP_PROGRAM_H
#define TOOLS_TOP_PROGRAM_H

#include "run/plan.h"

/* The first word after `perfgate top`, when that is started as the program's parent. */
#define PARENT_OPTION "--be-parent"
int program_be_parent(char **args);

/* Takes a plan of perf stat. With is_apart, the program is to have a session of its own. */
void program_plan(struct plan *plan, bool is_apart);

/* In the child of perfgate, and in perfgate once that exists. */
void program_enter(void);
void program_note_child(pid_t pid);

/* Passes a signal on to a program that perfgate has started. An attached one gets none. */
void program_signal(int number);

/* What that gives to kill(), or 0. */
pid_t program_target(void);

/* Asks the program to end, and from the second time on kills it. An attached one is let go. */
void program_quit(void);
bool program_was_quit(void);

/* For struct backend. */
bool program_take_signal(const struct plan *plan, int number);

/* Turns the wait status of perfgate's child into the program's. Returns false if it has none. */
bool program_find_status(int *wait_status);

#endif

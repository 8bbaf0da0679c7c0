/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_DIFF_RUNNER_H
#define TOOLS_DIFF_RUNNER_H

#include "diff/comparison.h"

/* Makes a private folder, which goes when perfgate ends, also by a signal. Returns its path. */
const char *runner_begin(void);
void runner_end(void);

/*
 * Runs perfgate with those arguments and then the command, on no input. Returns NULL if that went well.
 * Otherwise it returns how it ended, which the caller frees. file is removed unless it went well.
 */
char *runner_run(const struct words *arguments, const char *command, const char *file);

/* Copies the end of what the latest run printed to stderr. */
void runner_show_output(void);

/* A line on stderr, which on a terminal takes the place of the last one. NULL clears that. */
void runner_progress(const char *line);

#endif

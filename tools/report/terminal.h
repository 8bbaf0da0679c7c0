/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_TERMINAL_H
#define TOOLS_REPORT_TERMINAL_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum colour {
	PLAIN,
	HEADING,
	REGION,
	DETAIL,
	NOTABLE,
};

/* What switches standard output to that colour; empty unless that is a terminal which wants it. */
const char *colour(enum colour wanted);

/* The beginning of some code or a command, as from escaped() but with its backslashes. */
char *excerpt(const char *text, size_t most_bytes);

/* With quotes if a shell needs them. It can still have control characters. */
void put_shell_word(FILE *out, const char *word);

/* From a second on, a terminal on stderr shows how many samples have been read. 0 is no known total. */
void progress_begin(uint64_t total);
void progress_step(void);
void progress_end(void);

#endif

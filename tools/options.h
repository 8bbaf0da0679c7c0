/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_OPTIONS_H
#define TOOLS_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#define OPTION_SELF_PROFILING "--self-profiling"

struct gate_options {
	uint32_t start;
	uint32_t scope;
	bool scope_given;
	bool descendants;
	bool any_process;
	bool require_region;
	bool quiet;
	const char *report_path;
};

/* Applies the gate options at the front of args, and returns the rest. */
char **options_parse(struct gate_options *options, char **args);

/* How many words at the front of args make one gate option; 0 if they are none. */
int options_length(char **args);

void options_print_help(void);

const char *scope_name(uint32_t scope);
const char *start_name(uint32_t start);

#endif

/* SPDX-License-Identifier: MIT */
/* The options and the output that diff and compare share. */
#ifndef TOOLS_CMD_VERDICT_H
#define TOOLS_CMD_VERDICT_H

#include <getopt.h>

#include "diff/comparison.h"

/* clang-format off */
#define VERDICT_OPTIONS \
	{ "fail-above", required_argument, NULL, 'l' }, \
	{ "metric", required_argument, NULL, 'm' }, \
	{ "region", required_argument, NULL, 'r' }, \
	{ "allow", required_argument, NULL, 'a' }, \
	{ "format", required_argument, NULL, 'F' }, \
	{ "output", required_argument, NULL, 'o' }, \
	{ "help", no_argument, NULL, 'h' }

#define VERDICT_OPTIONS_HELP \
	"  --metric=NAME      judge an event, time, running, min, p50, p99 or another\n" \
	"                     metric (default: net, which is time less preemption)\n" \
	"  --region=NAME      judge only the regions of that name\n" \
	"  --allow=ID         give a verdict in spite of that obstacle\n" \
	"  --format=FORMAT    text, json, markdown or html (default: by -o's suffix)\n" \
	"  -o, --output=FILE  write to FILE\n"

#define VERDICT_STATUS_HELP \
	"Status: 0 a rise beyond the limit is ruled out, 1 a regression, 2 no verdict.\n"
/* clang-format on */

struct verdict_request {
	struct words operands;
	const char *format, *output;
};

/* Takes one of VERDICT_OPTIONS but --help, or an operand, with its optarg. */
void verdict_take_option(struct verdict_request *request, struct comparison *comparison,
			 int option);

/* Exits if the format or the output is bad. Returns whether the format shows stacks. */
bool verdict_check_output(const struct verdict_request *request);

/* Returns the exit status. */
int verdict_print(const struct verdict_request *request, const struct comparison *comparison);

#endif

// SPDX-License-Identifier: MIT
/* perfgate diff: what changed in each region between two builds. It needs neither the module nor root. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/commands.h"
#include "diff/compare.h"
#include "diff/print.h"
#include "util/output.h"
#include "util/util.h"

/* Without --fail-above, a smaller change gets no remark. */
#define USUAL_LIMIT 0.02

static const struct format {
	const char *name, *suffix;
	void (*print)(json_t *result);
} formats[] = {
	{ "text", ".txt", print_diff_as_text },
	{ "json", ".json", print_diff_as_json },
	{ "markdown", ".md", print_diff_as_markdown },
};

struct request {
	struct words paths;
	const char *format, *output;
	bool force;
};

static const struct format *find_format(const struct request *request)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (request->format ? equal(request->format, formats[i].name) :
				      ends_with(request->output ?: "", formats[i].suffix))
			return &formats[i];
	}
	if (request->format)
		die("--format cannot be '%s'. Use text, json or markdown", request->format);
	return formats;
}

static double parse_limit(const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if (end == text || !equal(end, "%") || !(percent >= 0 && percent <= 1e6))
		die("--fail-above cannot be '%s'. Use a share of the old value, as in --fail-above=5%%",
		    text);
	return percent / 100;
}

static void add_once(struct words *words, const char *word)
{
	if (!words_have(words, word))
		words_add(words, word);
}

/* Returns false for --help. argv begins with the command's name. */
static bool parse(struct request *request, struct comparison *comparison, char **argv)
{
	static const struct option options[] = {
		{ "fail-above", required_argument, NULL, 'l' },
		{ "metric", required_argument, NULL, 'm' },
		{ "region", required_argument, NULL, 'r' },
		{ "allow", required_argument, NULL, 'a' },
		{ "format", required_argument, NULL, 'F' },
		{ "output", required_argument, NULL, 'o' },
		{ "force", no_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int option;

	while ((option = command_next_option(&command_diff, argv, "-:o:fh", options)) > 0) {
		if (option == 'h')
			return false;
		if (option == 'l')
			comparison->limit = parse_limit(optarg);
		else if (option == 'm')
			add_once(&comparison->metrics, optarg);
		else if (option == 'r')
			words_add(&comparison->regions, optarg);
		else if (option == 'a')
			for (char *id = strtok(optarg, ","); id; id = strtok(NULL, ","))
				words_add(&comparison->allowed, id);
		else if (option == 'F')
			request->format = optarg;
		else if (option == 'o')
			request->output = optarg;
		else if (option == 'f')
			request->force = true;
		else
			words_add(&request->paths, optarg);
		comparison->guards |= option == 'l';
	}
	words_add_until(&request->paths, argv + optind, NULL);
	if (request->paths.count != NR_AGES)
		die("diff compares two sides, and was given %zu. For repeated runs, give two folders: perfgate diff OLD NEW",
		    request->paths.count);
	return true;
}

static int run_diff(char **args)
{
	struct comparison comparison = { .limit = USUAL_LIMIT };
	struct request request = { 0 };
	int status = STATUS_WANTS_HELP;

	if (parse(&request, &comparison, args - 1)) {
		const struct format *format = find_format(&request);

		for (int age = 0; age < NR_AGES; age++)
			output_check(request.output, request.paths.list[age]);
		for (int age = 0; age < NR_AGES; age++)
			side_load_for(&comparison.sides[age], request.paths.list[age],
				      request.force, &comparison.metrics);
		status = compare(&comparison);
		output_begin(request.output);
		format->print(comparison.result);
		output_finish(request.output);
		if (status && request.output)
			say("%s: see '%s'",
			    status == EXIT_REGRESSION ? "there is a regression" :
							"there is no verdict",
			    request.output);
	}
	for (int age = 0; age < NR_AGES; age++)
		side_free(&comparison.sides[age]);
	json_decref(comparison.result);
	words_free(&comparison.metrics);
	words_free(&comparison.regions);
	words_free(&comparison.allowed);
	words_free(&request.paths);
	return status;
}

const struct command command_diff = {
	.name = "diff",
	.summary = "compare the profiles of two builds",
	.usage = "OLD NEW [--fail-above=N%] [--metric NAME] [--region NAME] [--allow ID]\n"
		 "                  [--format=text|json|markdown] [-o FILE] [--force]",
	.help = "Shows what changed in each region between two builds.\n"
		"\n"
		"    perfgate diff --fail-above=5% old.data perf.data\n",
	.run = run_diff,
};

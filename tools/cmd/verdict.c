// SPDX-License-Identifier: MIT
/* The options and the output that diff and compare share. */
#include <string.h>
#include <unistd.h>

#include "cmd/verdict.h"
#include "diff/phrases.h"
#include "diff/print.h"
#include "util/escape.h"
#include "util/output.h"

static const struct format {
	const char *name, *suffix;
	void (*print)(const struct comparison *comparison);
} formats[] = {
	{ "text", ".txt", print_diff_as_text },
	{ "json", ".json", print_diff_as_json },
	{ "markdown", ".md", print_diff_as_markdown },
	{ "html", ".html", print_diff_as_page },
};

static const struct format *find_format(const struct verdict_request *request)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (request->format ? equal(request->format, formats[i].name) :
				      ends_with(request->output ?: "", formats[i].suffix))
			return &formats[i];
	}
	if (request->format)
		die("--format cannot be '%s'. Use text, json, markdown or html", request->format);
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

void verdict_take_option(struct verdict_request *request, struct comparison *comparison, int option)
{
	switch (option) {
	case 'l':
		comparison->limit = parse_limit(optarg);
		comparison->guards = true;
		break;
	case 'm':
		if (!words_have(&comparison->metrics, optarg))
			words_add(&comparison->metrics, optarg);
		break;
	case 'r':
		words_add(&comparison->regions, optarg);
		break;
	case 'a':
		for (char *id = strtok(optarg, ","); id; id = strtok(NULL, ","))
			words_add(&comparison->allowed, id);
		break;
	case 'F':
		request->format = optarg;
		break;
	case 'o':
		request->output = optarg;
		break;
	default:
		words_add(&request->operands, optarg);
	}
}

bool verdict_check_output(const struct verdict_request *request)
{
	bool is_page = find_format(request)->print == print_diff_as_page;

	if (is_page && !request->output && isatty(STDOUT_FILENO))
		die("--format=html is not for a terminal. Name a file with -o");
	for (size_t i = 0; i < request->operands.count; i++)
		output_check(request->output, request->operands.list[i]);
	return is_page;
}

int verdict_print(const struct verdict_request *request, const struct comparison *comparison)
{
	output_begin(request->output);
	find_format(request)->print(comparison);
	output_finish(request->output);
	if (request->output && (comparison->outcome.status || comparison->is_live)) {
		char *verdict = phrase_verdict(comparison, "'"),
		     *file = escaped(request->output, "");

		say("%s See '%s'", verdict, file);
		free(verdict);
		free(file);
	}
	return comparison->outcome.status;
}

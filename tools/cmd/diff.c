// SPDX-License-Identifier: MIT
/* perfgate diff: what changed in each region between two builds. It needs neither the module nor root. */
#include "cmd/commands.h"
#include "cmd/verdict.h"
#include "diff/causes.h"
#include "diff/compare.h"
#include "diff/load.h"

/* Without --fail-above, a smaller change gets no remark. */
#define USUAL_LIMIT 0.02

/* Returns false for --help. argv begins with the command's name. */
static bool parse(struct verdict_request *request, struct comparison *comparison, char **argv)
{
	static const struct option options[] = {
		VERDICT_OPTIONS,
		{ "force", no_argument, NULL, 'f' },
		{ 0 },
	};
	int option;

	while ((option = command_next_option(&command_diff, argv, "-:o:fh", options)) > 0) {
		if (option == 'h')
			return false;
		if (option == 'f')
			comparison->sides[OLD].force = comparison->sides[NEW].force = true;
		else
			verdict_take_option(request, comparison, option);
	}
	words_add_until(&request->operands, argv + optind, NULL);
	if (request->operands.count != NR_AGES)
		die("diff compares two sides, and was given %zu. For repeated runs, give two folders: perfgate diff OLD NEW",
		    request->operands.count);
	return true;
}

static int run_diff(char **args)
{
	struct comparison comparison = { .limit = USUAL_LIMIT };
	struct verdict_request request = { 0 };
	int status = STATUS_WANTS_HELP;

	if (parse(&request, &comparison, args - 1)) {
		bool with_stacks = verdict_check_output(&request);

		for (int age = 0; age < NR_AGES; age++) {
			struct side *side = &comparison.sides[age];

			side->path = request.operands.list[age];
			side->chosen = &comparison.metrics;
			side->with_lines = true;
			side->with_stacks = with_stacks;
			side_read(side);
		}
		compare(&comparison, 1);
		causes_find(&comparison);
		status = verdict_print(&request, &comparison);
	}
	comparison_free(&comparison);
	words_free(&request.operands);
	return status;
}

/* clang-format off */
const struct command command_diff = {
	.name = "diff",
	.summary = "show what changed in each region between saved runs of two builds",
	.usage = "[OPTIONS] OLD NEW",
	.help =
	"Shows how each region has changed, and the functions behind that. Each side is\n"
	"a perf.data, a file of --gate-report, or a folder with one file for each run.\n"
	"\n"
	"    perfgate diff old.data perf.data\n"
	"    perfgate diff old.data perf.data -o changes.html\n"
	"    perfgate diff --fail-above=5% runs/old runs/new\n"
	"\n"
	"Options:\n"
	"  --fail-above=N%    give a verdict; that takes several runs a side\n"
	VERDICT_OPTIONS_HELP
	"  -f, --force        read a perf.data that belongs to another user\n"
	"\n"
	VERDICT_STATUS_HELP,
	.run = run_diff,
};
/* clang-format on */

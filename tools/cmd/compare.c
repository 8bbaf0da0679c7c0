// SPDX-License-Identifier: MIT
/* perfgate compare: runs two commands until it is known whether a region has got slower. */
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/verdict.h"
#include "diff/compare.h"
#include "diff/rounds.h"

#define DEFAULT_LIMIT 0.05
#define DEFAULT_SECONDS 180
#define INSTRUCTIONS "instructions:u"
/* Added to the index of an option that is handed to each run. */
#define PASSED_ON 256

static const struct option options[] = {
	{ "backend", required_argument, NULL, PASSED_ON },
	{ "from-main", no_argument, NULL, PASSED_ON + 1 },
	{ "function", required_argument, NULL, PASSED_ON + 2 },
	{ "markers", optional_argument, NULL, PASSED_ON + 3 },
	{ "scope", required_argument, NULL, PASSED_ON + 4 },
	{ "usdt", required_argument, NULL, PASSED_ON + 5 },
	{ "event", required_argument, NULL, 'e' },
	{ "keep", required_argument, NULL, 'k' },
	{ "max-time", required_argument, NULL, 't' },
	VERDICT_OPTIONS,
	{ 0 },
};

static double parse_seconds(const char *text)
{
	char *end;
	double length = strtod(text, &end);

	length *= !*end || equal(end, "s") ? 1 : equal(end, "m") ? 60 : equal(end, "h") ? 3600 : 0;
	if (!(length > 0))
		die("--max-time cannot be '%s'. Use a time in s, m or h, as in --max-time=90s",
		    text);
	return length;
}

static void pass_on(struct rounds *rounds, const struct option *option)
{
	char *word = formatted("--%s%s%s", option->name, optarg ? "=" : "", optarg ?: "");

	words_add(&rounds->gate_options, word);
	free(word);
}

static void add_event(struct rounds *rounds, const char *event)
{
	if (!words_have(&rounds->events, event))
		words_add(&rounds->events, event);
}

static bool machine_counts_instructions(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_HW_INSTRUCTIONS,
					.exclude_kernel = 1,
					.exclude_hv = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	return fd >= 0 && !close(fd);
}

static void add_wanted_events(struct rounds *rounds, const struct words *metrics)
{
	for (size_t i = 0; i < metrics->count; i++) {
		if (metric_is_usual(metrics->list[i]) && !equal(metrics->list[i], "time"))
			add_event(rounds, metrics->list[i]);
	}
	if (machine_counts_instructions())
		add_event(rounds, INSTRUCTIONS);
}

/* Returns false for --help. argv begins with the command's name. */
static bool parse(struct verdict_request *request, struct rounds *rounds,
		  struct comparison *comparison, char **argv)
{
	int option;

	while ((option = command_next_option(&command_compare, argv, "-:o:e:h", options)) > 0) {
		if (option == 'h')
			return false;
		if (option >= PASSED_ON)
			pass_on(rounds, &options[option - PASSED_ON]);
		else if (option == 'e')
			add_event(rounds, optarg);
		else if (option == 'k')
			rounds->keep = optarg;
		else if (option == 't')
			rounds->most_seconds = parse_seconds(optarg);
		else
			verdict_take_option(request, comparison, option);
	}
	words_add_until(&request->operands, argv + optind, NULL);
	if (request->operands.count != NR_AGES)
		die("compare runs two commands, and was given %zu. Quote each: perfgate compare 'old/app input' 'new/app input'",
		    request->operands.count);
	for (int age = 0; age < NR_AGES; age++) {
		const char *command = request->operands.list[age];

		if (!command[strspn(command, " \t")])
			die("the %s command is empty. Give a program and its arguments",
			    age_name(age));
		comparison->sides[age].path = command;
		comparison->sides[age].may_be_empty = true;
	}
	return true;
}

static int run_compare(char **args)
{
	struct comparison comparison = { .guards = true, .is_live = true, .limit = DEFAULT_LIMIT };
	struct rounds rounds = { .most_seconds = DEFAULT_SECONDS };
	struct verdict_request request = { 0 };
	int status = STATUS_WANTS_HELP;

	if (parse(&request, &rounds, &comparison, args - 1)) {
		rounds.wants_stacks = verdict_check_output(&request);
		add_wanted_events(&rounds, &comparison.metrics);
		rounds_run(&rounds, &comparison);
		status = verdict_print(&request, &comparison);
	}
	comparison_free(&comparison);
	words_free(&request.operands);
	words_free(&rounds.gate_options);
	words_free(&rounds.events);
	return status;
}

/* clang-format off */
const struct command command_compare = {
	.name = "compare",
	.summary = "run two builds until it is known whether a region got slower",
	.usage = "[OPTIONS] 'OLD COMMAND' 'NEW COMMAND'",
	.help =
	"Runs the two commands in turn until a rise in some region is shown, or is ruled\n"
	"out in all. After a regression it profiles both, and names the function.\n"
	"\n"
	"    perfgate compare 'old/app input' 'new/app input'\n"
	"    perfgate compare --fail-above=2% --max-time=10m -o comment.md old/app new/app\n"
	"    perfgate compare --keep=runs -o changes.html old/app new/app\n"
	"\n"
	"Options:\n"
	"  --fail-above=N%    the limit (default: 5%)\n"
	"  --max-time=TIME    start no run that would end later (default: 3m)\n"
	"  --keep=FOLDER      keep the runs in FOLDER/old and FOLDER/new, for diff\n"
	"  -e, --event=EVENT  count this too\n"
	VERDICT_OPTIONS_HELP
	"As for record: --from-main, --function, --usdt, --markers, --scope, --backend.\n"
	"\n"
	VERDICT_STATUS_HELP,
	.run = run_compare,
};
/* clang-format on */

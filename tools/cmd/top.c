// SPDX-License-Identifier: MIT
/* perfgate top: a program's regions, live. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/commands.h"
#include "top/program.h"
#include "top/top.h"
#include "util/util.h"

#define LEAST_INTERVAL_MS 100
#define MOST_INTERVAL_MS 3600000

/* Those after SORT are gate options. */
enum {
	SORT = 256,
	FUNCTION,
	USDT,
	MARKERS,
	BACKEND,
	QUIET
};

static const struct option known[] = {
	{ "pid", required_argument, NULL, 'p' },
	{ "interval", required_argument, NULL, 'I' },
	{ "count", required_argument, NULL, 'n' },
	{ "sort", required_argument, NULL, SORT },
	{ "help", no_argument, NULL, 'h' },
	{ "function", required_argument, NULL, FUNCTION },
	{ "usdt", required_argument, NULL, USDT },
	{ "markers", optional_argument, NULL, MARKERS },
	{ "backend", required_argument, NULL, BACKEND },
	{ "gate-quiet", no_argument, NULL, QUIET },
	{ 0 },
};

static long number_within(const char *option, const char *unit, long least, long most)
{
	char *end;
	long number = strtol(optarg, &end, 10);

	if (*end || number < least || number > most)
		die("%s cannot be '%s'. Give a number of %s from %ld to %ld", option, optarg, unit,
		    least, most);
	return number;
}

static enum top_column column_named(const char *name)
{
	for (enum top_column column = 0; column < NR_TOP_COLUMNS; column++) {
		if (equal(name, top_columns[column].option))
			return column;
	}
	die("--sort cannot be '%s'. Use name, calls, p50, p99, cpu, waiting or suspended", name);
}

static void add_gate_option(struct words *gate, int value)
{
	const struct option *option = known;
	char *word;

	while (option->val != value)
		option++;
	word = formatted("--%s%s%s", option->name, optarg ? "=" : "", optarg ?: "");
	words_add(gate, word);
	free(word);
}

/* Returns false for --help. */
static bool parse(struct top_options *options, char **argv)
{
	for (int option;
	     (option = command_next_option(&command_top, argv, "+:p:I:n:h", known)) != -1;) {
		if (option == 'h')
			return false;
		if (option == 'p')
			options->pids = optarg;
		else if (option == 'I')
			options->interval_ms = number_within("--interval", "milliseconds",
							     LEAST_INTERVAL_MS, MOST_INTERVAL_MS);
		else if (option == 'n')
			options->count = number_within("--count", "intervals", 1, INT_MAX);
		else if (option == SORT)
			options->order = column_named(optarg);
		else
			add_gate_option(&options->gate, option);
	}
	options->program = argv + optind;
	if (!options->pids == !options->program[0])
		die("top needs either a program or -p PID, as in: perfgate top ./program");
	if (options->pids &&
	    (*options->pids < '1' || options->pids[strspn(options->pids, "0123456789,")]))
		die("-p cannot be '%s'. Give the id of a process, or several with commas between",
		    options->pids);
	return true;
}

static int run(char **args)
{
	struct top_options options = { .order = TOP_CPU, .interval_ms = 2000 };
	int status;

	if (equal(args[0], PARENT_OPTION))
		return program_be_parent(args + 1);
	status = parse(&options, args - 1) ? top_run(&options) : STATUS_WANTS_HELP;
	words_free(&options.gate);
	return status;
}

const struct command command_top = {
	.name = "top",
	.summary = "watch a program's regions live: calls a second, latency, CPU",
	.usage = "[OPTIONS] [--] PROGRAM... | -p PID",
	.help = "Shows the tree of regions as the program runs. If standard output is no\n"
		"terminal, it prints each interval instead.\n"
		"\n"
		"    perfgate top ./program\n"
		"    perfgate top -p 1234 --function='handle_*'\n"
		"    perfgate top sh -c 'exec ./program >log 2>&1'\n"
		"\n"
		"Options:\n"
		"  --pid=PID                       (-p) watch a running process; needs the module\n"
		"  --interval=MS                   (-I) the time between readings (default: 2000)\n"
		"  --count=N                       (-n) quit after so many intervals\n"
		"  --sort=name|calls|p50|p99|cpu|waiting|suspended\n"
		"                                  the order at each level (default: cpu)\n"
		"  --function=[FILE:]SYMBOL        a region for that function, or 'a*pattern'\n"
		"  --usdt=[FILE:]PROVIDER[:NAME]   a region between two USDT probes\n"
		"  --markers[=LIST]                use NVTX, ITT, Kokkos, LIKWID markers\n"
		"  --backend=auto|module|userspace insist on the kernel module, or avoid it\n"
		"  --gate-quiet                    print no warnings\n"
		"\n"
		"Keys: arrows move, Enter folds, - and + fold and unfold all, < and > sort,\n"
		"r reverses, p pauses, o shows the program's output, which is also printed at\n"
		"the end. q ends a program that top has started, and lets an attached one go.\n",
	.run = run,
};

// SPDX-License-Identifier: MIT
/* The perfgate command: picks a subcommand. */
#include <perfgate.h>

#include "cmd/commands.h"
#include "run/empty_regions.h"
#include "run/options.h"
#include "util/util.h"

static const struct command *const commands[] = {
	&command_record, &command_stat, &command_report, &command_diff,	  &command_run,
	&command_perf,	 &command_list, &command_status, &command_doctor,
};

static int print_help(void)
{
	puts("Profile only parts of a program: the regions that it names with <perfgate/region.h>, or\n"
	     "brackets with prctl(PR_TASK_PERF_EVENTS_ENABLE) and prctl(PR_TASK_PERF_EVENTS_DISABLE).\n"
	     "\nUsage:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  perfgate %-6s %s\n", commands[i]->name, commands[i]->usage);
	puts("  perfgate --help | --version\n\nGate options, which come first:");
	options_print_help();
	puts("\nThe rest goes to perf, which is $PERF or is found on PATH.\n"
	     "For perf's own options: perf record -h, perf stat -h");
	return finish_stdout();
}

int main(int argc, char **argv)
{
	/* Whole lines, so that they do not mix with those of a workload that is still running. */
	setvbuf(stderr, NULL, _IOLBF, BUFSIZ);

	command_line = argv;
	if (argc < 2)
		die("no command given. Try: perfgate record ./program, or perfgate --help");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (equal(argv[1], commands[i]->name)) {
			int status = commands[i]->run(argv + 2);

			return status == STATUS_WANTS_HELP ? print_help() : status;
		}
	}
	if (equal(argv[1], "--help") || equal(argv[1], "-h") || equal(argv[1], "help"))
		return print_help();
	if (equal(argv[1], EMPTY_REGIONS_OPTION))
		return empty_regions_run(argv[2]);
	if (equal(argv[1], "--version")) {
		printf("perfgate %s\n", perfgate_version());
		return finish_stdout();
	}
	if (options_length(argv + 1))
		die("%s is a gate option: put it right after record, stat or run", argv[1]);
	die("unknown %s '%s'. See: perfgate --help", argv[1][0] == '-' ? "option" : "command",
	    argv[1]);
}

// SPDX-License-Identifier: MIT
/* The perfgate command: picks a subcommand. */
#include <perfgate.h>

#include "cmd/commands.h"
#include "run/empty_regions.h"
#include "run/options.h"
#include "util/spelling.h"
#include "util/util.h"

static const struct command *const commands[] = {
	&command_record, &command_stat,	   &command_top,    &command_report,
	&command_diff,	 &command_compare, &command_run,    &command_perf,
	&command_list,	 &command_status,  &command_doctor,
};

static int print_help(void)
{
	puts("Profile only parts of a program with perf: the regions that it names with\n"
	     "<perfgate/region.h>, or brackets with prctl(PR_TASK_PERF_EVENTS_ENABLE) and\n"
	     "prctl(PR_TASK_PERF_EVENTS_DISABLE).\n"
	     "\n"
	     "    perfgate record ./program\n"
	     "    perfgate report\n"
	     "\n"
	     "Commands:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-9s%s\n", commands[i]->name, commands[i]->summary);
	puts("\nFor options and examples: perfgate COMMAND --help. Also: perfgate --version");
	return finish_stdout();
}

static const struct command *find_command(const char *name)
{
	struct spelling spelling = { .word = name };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (equal(name, commands[i]->name))
			return commands[i];
		spelling_offer(&spelling, commands[i]->name);
	}
	spelling_offer(&spelling, "--help");
	spelling_offer(&spelling, "--version");
	if (spelling.best)
		die("unknown command '%s'. Did you mean %s?", name, spelling.best);
	die("unknown %s '%s'. See: perfgate --help", name[0] == '-' ? "option" : "command", name);
}

int main(int argc, char **argv)
{
	const struct command *command;
	int status;

	/* Whole lines, so that they do not mix with those of a workload that is still running. */
	setvbuf(stderr, NULL, _IOLBF, BUFSIZ);

	command_line = argv;
	if (argc < 2)
		die("no command given. Try: perfgate record ./program, or perfgate --help");
	if (equal(argv[1], "help") && argv[2])
		return command_print_help(find_command(argv[2]));
	if (equal(argv[1], "--help") || equal(argv[1], "-h") || equal(argv[1], "help"))
		return print_help();
	if (equal(argv[1], EMPTY_REGIONS_OPTION))
		return empty_regions_run(argv[2]);
	if (equal(argv[1], "--version")) {
		printf("perfgate %s\n", perfgate_version());
		return finish_stdout();
	}
	if (options_length(argv + 1))
		die("%s goes after the command: record, stat or run", argv[1]);
	command = find_command(argv[1]);
	status = command->run(argv + 2);
	return status == STATUS_WANTS_HELP ? command_print_help(command) : status;
}

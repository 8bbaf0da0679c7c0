// SPDX-License-Identifier: MIT
/* The perfgate command: picks a subcommand. */
#include <stdlib.h>

#include <perfgate.h>

#include "commands.h"
#include "options.h"
#include "util.h"

static int command_version(char **args);

static const struct command {
	const char *name;
	int (*run)(char **args);
	const char *usage;
} commands[] = {
	{ "record", command_record, "[GATE OPTIONS] [perf record's options] [--] PROGRAM..." },
	{ "stat", command_stat, "[GATE OPTIONS] [perf stat's options] [--] PROGRAM..." },
	{ "run", command_run, "[GATE OPTIONS] [--] PROFILER..." },
	{ "perf", command_perf, "record|stat --self-profiling ...   (otherwise plain perf)" },
	{ "status", command_status, "[--json]" },
	{ "doctor", command_doctor, "[--hardware] [--json]" },
	{ "--version", command_version, NULL },
	{ "--help", command_help, NULL },
	{ "-h", command_help, NULL },
	{ "help", command_help, NULL },
};

static int command_version(char **args)
{
	(void)args;
	printf("perfgate %s\n", perfgate_version());
	return finish_stdout();
}

int command_help(char **args)
{
	(void)args;
	puts("Profile only what a program brackets with prctl(PR_TASK_PERF_EVENTS_ENABLE) and\n"
	     "prctl(PR_TASK_PERF_EVENTS_DISABLE).\n\nUsage:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (commands[i].usage)
			printf("  perfgate %-6s %s\n", commands[i].name, commands[i].usage);
	}
	puts("  perfgate --help | --version\n\nGate options, which come first:");
	options_print_help();
	puts("\nThe rest goes to perf, which is $PERF or is found on PATH.\n"
	     "For perf's own options: perf record -h, perf stat -h");
	return finish_stdout();
}

static const char *usage_of(const char *name)
{
	const struct command *command = commands;

	while (!equal(command->name, name))
		command++;
	return command->usage;
}

void command_check_flags(const char *name, char **args, const char *const *flags)
{
	for (char **arg = args; *arg; arg++) {
		const char *const *flag = flags;

		if (equal(*arg, "--help"))
			exit(command_help(arg));
		while (*flag && !equal(*flag, *arg))
			flag++;
		if (!*flag)
			die("%s does not take '%s'. Usage: perfgate %s %s", name, *arg, name,
			    usage_of(name));
	}
}

bool command_has_flag(char **args, const char *flag)
{
	while (*args && !equal(*args, flag))
		args++;
	return *args;
}

int main(int argc, char **argv)
{
	/* Whole lines, so that they do not mix with those of a workload that is still running. */
	setvbuf(stderr, NULL, _IOLBF, BUFSIZ);

	if (argc < 2)
		die("no command given. Try: perfgate record ./program, or perfgate --help");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (equal(argv[1], commands[i].name))
			return commands[i].run(argv + 2);
	}
	if (options_length(argv + 1))
		die("%s is a gate option: put it right after record, stat or run", argv[1]);
	die("unknown %s '%s'. See: perfgate --help", argv[1][0] == '-' ? "option" : "command",
	    argv[1]);
}

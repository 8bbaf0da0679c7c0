// SPDX-License-Identifier: MIT
/* What the subcommands share. */
#include "cmd/command.h"
#include "util/util.h"

bool command_check_flags(const struct command *command, char **args, const char *const *flags)
{
	for (char **arg = args; *arg; arg++) {
		const char *const *flag = flags;

		if (equal(*arg, "--help"))
			return false;
		while (*flag && !equal(*flag, *arg))
			flag++;
		if (!*flag)
			die("%s does not take '%s'. Usage: perfgate %s %s", command->name, *arg,
			    command->name, command->usage);
	}
	return true;
}

bool command_has_flag(char **args, const char *flag)
{
	while (*args && !equal(*args, flag))
		args++;
	return *args;
}

int command_next_option(const struct command *command, char **argv, const char *letters,
			const struct option *options)
{
	int argc = 0, at = optind, option;

	while (argv[argc])
		argc++;
	option = getopt_long(argc, argv, letters, options, NULL);
	if (option == ':')
		die("a value is missing after '%s'. Usage: perfgate %s %s", argv[at], command->name,
		    command->usage);
	if (option == '?')
		die("%s does not take '%s'. Usage: perfgate %s %s", command->name, argv[at],
		    command->name, command->usage);
	return option;
}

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

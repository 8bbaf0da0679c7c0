// SPDX-License-Identifier: MIT
/* What the subcommands share. */
#include <string.h>

#include "cmd/command.h"
#include "util/spelling.h"
#include "util/util.h"

int command_print_help(const struct command *command)
{
	printf("Usage: perfgate %s %s\n\n%s", command->name, command->usage, command->help);
	if (command->print_more_help)
		command->print_more_help();
	return finish_stdout();
}

static _Noreturn void refuse(const struct command *command, const struct spelling *spelling)
{
	if (spelling->best)
		die("%s does not take '%s'. Did you mean --%s?", command->name, spelling->word,
		    spelling->best + strspn(spelling->best, "-"));
	die("%s does not take '%s'. See: perfgate %s --help", command->name, spelling->word,
	    command->name);
}

bool command_check_flags(const struct command *command, char **args, const char *const *flags)
{
	for (char **arg = args; *arg; arg++) {
		struct spelling spelling = { .word = *arg };
		const char *const *flag = flags;

		if (equal(*arg, "--help") || equal(*arg, "-h"))
			return false;
		for (; *flag && !equal(*flag, *arg); flag++)
			spelling_offer(&spelling, *flag);
		if (!*flag)
			refuse(command, &spelling);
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
		die("a value is missing after '%s'. See: perfgate %s --help", argv[at],
		    command->name);
	if (option == '?') {
		struct spelling spelling = { .word = argv[at] };

		for (; options->name; options++)
			spelling_offer(&spelling, options->name);
		refuse(command, &spelling);
	}
	return option;
}

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_CMD_COMMAND_H
#define TOOLS_CMD_COMMAND_H

#include <getopt.h>
#include <stdbool.h>

struct command {
	const char *name;
	const char *summary; /* its line in perfgate --help */
	const char *usage;
	const char *help; /* what its own --help prints after the usage: text, examples, options */
	void (*print_more_help)(void); /* may be NULL */
	/* Takes the words after the name, ended by NULL. Returns an exit status or STATUS_WANTS_HELP. */
	int (*run)(char **args);
};

/* Returns the exit status. */
int command_print_help(const struct command *command);

/* For a command that takes only some flags, ended by NULL. Exits on any other; false means --help. */
bool command_check_flags(const struct command *command, char **args, const char *const *flags);
bool command_has_flag(char **args, const char *flag);

/* getopt_long(), which exits on a bad option. argv begins with the command's name. */
int command_next_option(const struct command *command, char **argv, const char *letters,
			const struct option *options);

#endif

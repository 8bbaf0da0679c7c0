/* SPDX-License-Identifier: MIT */
/* Each command takes the words after its name, ended by NULL, and returns the exit status. */
#ifndef TOOLS_COMMANDS_H
#define TOOLS_COMMANDS_H

#include <stdbool.h>

int command_record(char **args);
int command_stat(char **args);
int command_run(char **args);
int command_perf(char **args);
int command_status(char **args);
int command_doctor(char **args);
int command_help(char **args);

/* For a command that takes only some flags, ended by NULL. Exits on --help, and on anything else. */
void command_check_flags(const char *name, char **args, const char *const *flags);
bool command_has_flag(char **args, const char *flag);

#endif

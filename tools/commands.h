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

/* For a command whose only option is --json. Exits on --help, and on anything else. */
bool command_wants_json(const char *name, char **args);

#endif

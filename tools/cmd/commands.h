/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_CMD_COMMANDS_H
#define TOOLS_CMD_COMMANDS_H

#include "cmd/command.h"

extern const struct command command_record;
extern const struct command command_stat;
extern const struct command command_top;
extern const struct command command_report;
extern const struct command command_diff;
extern const struct command command_compare;
extern const struct command command_run;
extern const struct command command_perf;
extern const struct command command_list;
extern const struct command command_status;
extern const struct command command_doctor;

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_WARNINGS_H
#define TOOLS_REPORT_WARNINGS_H

#include "report/profile.h"
#include "util/json.h"

/* The ways in which a report could mislead: those that the run found, and those of its labels. */
struct warning *profile_warnings(const struct profile *profile);
json_t *profile_warnings_json(const struct profile *profile);

/* Puts a report's "warnings" on stderr. */
void warnings_say(const json_t *stored);

#endif

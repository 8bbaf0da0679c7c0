/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_WARNINGS_H
#define TOOLS_REPORT_WARNINGS_H

#include "report/profile.h"
#include "util/json.h"

/* The ways in which a report could mislead: those that the run found, and those of its labels. */
json_t *profile_warnings_json(const struct profile *profile);

bool warnings_have(const json_t *warnings, const char *id);

/* Puts a list of warnings on stderr. */
void warnings_say(const json_t *warnings);

#endif
